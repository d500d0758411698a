package tcp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	readSize    = 128 << 10
	longWrite   = 16 << 20
	maxRecycled = 16 << 20
)

var (
	errSilent  = fmt.Errorf("the other end was silent for %v", maxSilence)
	errBacklog = errors.New("the other end does not keep up with what is sent to it")
)

// A link is either end of a connection, once the greetings are over.
type link struct {
	socket net.Conn
	ctx    context.Context // ends with the link, for the reason given to close
	close  context.CancelCauseFunc
	heard  atomic.Bool   // some bytes arrived since the last pulse
	queued chan struct{} // wakes the writer

	writingLong atomic.Bool // a write of more than longWrite bytes is under way

	mu      sync.Mutex
	queue   *[]byte // the frames that wait for the writer; nil if there are none
	largest int     // the size of the largest of them, which does not count toward maxBacklog
}

// buffers are shared by all links, so an idle one holds none.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

func recycle(buffer *[]byte) {
	if *buffer = (*buffer)[:0]; cap(*buffer) <= maxRecycled {
		buffers.Put(buffer)
	}
}

// newLink takes over socket, which is closed when ctx or the link ends.
func newLink(ctx context.Context, socket net.Conn) *link {
	l := &link{socket: socket, queued: make(chan struct{}, 1)}
	l.ctx, l.close = context.WithCancelCause(ctx)
	context.AfterFunc(l.ctx, func() { _ = socket.Close() })
	go l.write()
	go l.watch()
	return l
}

// send queues a frame, as appendFrame makes it, without waiting for the socket. The
// frame is lost if the link ends. The error is that of encoding value.
func (l *link) send(f frame, value any) (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.queue == nil {
		l.queue, l.largest = buffers.Get().(*[]byte), 0
		l.queued <- struct{}{} // it has room: the writer took the last signal before the last queue
	}
	before := len(*l.queue)
	if before-l.largest > maxBacklog {
		l.close(errBacklog)
		return nil
	}
	*l.queue, err = appendFrame(*l.queue, f, value)
	l.largest = max(l.largest, len(*l.queue)-before)
	return err
}

func (l *link) write() {
	for {
		select {
		case <-l.queued:
		case <-l.ctx.Done():
			return
		}
		// Goroutines that are ready to run may be about to send too, and a
		// write costs far more than letting them.
		runtime.Gosched()
		l.mu.Lock()
		batch := l.queue
		l.queue = nil
		l.mu.Unlock()

		l.writingLong.Store(len(*batch) > longWrite)
		if _, err := l.socket.Write(*batch); err != nil {
			l.close(err)
		}
		l.writingLong.Store(false)
		recycle(batch)
	}
}

// watch sends pulses and listens for them. It counts its own pulses and not the
// time, so a process that was paused does not blame the other end.
func (l *link) watch() {
	var silence time.Duration
	l.everyPulse(func() {
		_ = l.send(frame{kind: kindPulse}, nil)
		if silence += pulse; l.heard.Swap(false) {
			silence = 0
		}
		if silence >= maxSilence {
			l.close(errSilent)
		}
	})
}

func (l *link) everyPulse(do func()) {
	ticker := time.NewTicker(pulse)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			do()
		case <-l.ctx.Done():
			return
		}
	}
}

// Read notes any bytes as a sign of life, as one frame can take many pulses.
func (l *link) Read(p []byte) (int, error) {
	n, err := l.socket.Read(p)
	l.heard.Store(true)
	return n, err
}

// receive hands each frame but the pulses to handle, which must not keep its body.
// It returns why the link ended.
func (l *link) receive(limit int, handle func(frame) error) error {
	in := bufio.NewReaderSize(l, readSize)
	frames := frameReader{from: in, limit: limit}
	for {
		f, size, err := frames.next()
		if err == nil && (f.kind != kindPulse || size > 0) {
			err = withBody(in, f, size, handle)
		}
		if err != nil {
			l.close(err)
			return context.Cause(l.ctx)
		}
	}
}

// withBody reads the body of f, without a copy if it fits the reader's buffer, and calls handle.
func withBody(in *bufio.Reader, f frame, size int, handle func(frame) error) (err error) {
	if size <= in.Size() {
		f.body, err = in.Peek(size)
		defer func() { _, _ = in.Discard(len(f.body)) }()
	} else {
		buffer := buffers.Get().(*[]byte)
		defer recycle(buffer)
		*buffer = slices.Grow(*buffer, size)[:size]
		f.body = *buffer
		_, err = io.ReadFull(in, f.body)
	}
	if err != nil {
		return err
	}
	return handle(f)
}
