package tcp

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	readSize    = 128 << 10
	longWrite   = 16 << 20
	maxRecycled = 16 << 20
)

var errSilent = fmt.Errorf("the other end was silent for %v", maxSilence)

// A link is either end of a connection, once the greetings are over.
type link struct {
	socket net.Conn
	ctx    context.Context // ends with the link, for the reason given to close
	close  context.CancelCauseFunc
	heard  atomic.Bool   // some bytes arrived since the last pulse
	queued chan struct{} // wakes the writer
	turn   chan struct{} // full during a write to the socket

	writingLong atomic.Bool // a write of more than longWrite bytes is under way
	handling    atomic.Bool // this end is busy with a frame and does not read, so silence means nothing

	mu    sync.Mutex
	queue *[]byte       // the frames that wait for the writer; nil if there are none
	room  chan struct{} // nil unless the queue is full; closed when the writer takes it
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
	l := &link{socket: socket, queued: make(chan struct{}, 1), turn: make(chan struct{}, 1)}
	l.ctx, l.close = context.WithCancelCause(ctx)
	context.AfterFunc(l.ctx, func() { _ = socket.Close() })
	go l.write()
	go l.watch()
	go l.everyPulse(l.sendPulse)
	return l
}

// send queues a frame, as appendFrame makes it, once there is room. If it fails,
// nothing is sent: the error wraps labrpc.ErrNotSent, or is that of encoding value.
func (l *link) send(ctx context.Context, f frame, value any) error {
	for {
		room, err := l.offer(f, value)
		if room == nil {
			return err
		}
		select {
		case <-room:
		case <-ctx.Done():
			return notSent(context.Cause(ctx))
		case <-l.ctx.Done():
			return notSent(context.Cause(l.ctx))
		}
	}
}

// offer is send without the wait. If the queue is full, it returns what to wait for.
func (l *link) offer(f frame, value any) (room <-chan struct{}, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.room != nil {
		return l.room, nil
	}
	if l.queue == nil {
		l.queue = buffers.Get().(*[]byte)
		// This never blocks: the writer took the last signal before the last queue.
		defer func() { l.queued <- struct{}{} }()
	}
	if *l.queue, err = appendFrame(*l.queue, f, value); len(*l.queue) >= maxBacklog {
		l.room = make(chan struct{})
	}
	return nil, err
}

func (l *link) takeQueue() *[]byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.room != nil {
		close(l.room)
	}
	queue := l.queue
	l.queue, l.room = nil, nil
	return queue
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
		batch := l.takeQueue()
		l.writingLong.Store(len(*batch) > longWrite)
		l.writeFrames(*batch)
		l.writingLong.Store(false)
		recycle(batch)
	}
}

func (l *link) writeFrames(frames []byte) {
	l.turn <- struct{}{}
	defer func() { <-l.turn }()
	if _, err := l.socket.Write(frames); err != nil {
		l.close(err)
	}
}

// sendPulse goes past the queue, which is locked for as long as a snapshot takes to encode.
func (l *link) sendPulse() {
	encoded, _ := appendFrame(nil, frame{kind: kindPulse}, nil)
	l.writeFrames(encoded)
}

// watch listens for pulses. It counts its own ticks and not the time, so a process
// that was paused does not blame the other end.
func (l *link) watch() {
	var silence time.Duration
	l.everyPulse(func() {
		if silence += pulse; l.heard.Swap(false) || l.handling.Load() {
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
			err = l.withBody(in, f, size, handle)
		}
		if err != nil {
			l.close(err)
			return context.Cause(l.ctx)
		}
	}
}

// withBody reads the body of f, without a copy if it fits the reader's buffer, and calls handle.
func (l *link) withBody(in *bufio.Reader, f frame, size int, handle func(frame) error) (err error) {
	if size <= in.Size() {
		f.body, err = in.Peek(size)
		defer func() { _, _ = in.Discard(len(f.body)) }()
	} else {
		buffer := buffers.Get().(*[]byte)
		defer recycle(buffer)
		if size > cap(*buffer) {
			*buffer = make([]byte, size+size/4) // slices.Grow cannot be interrupted: see labgob.Clone
		}
		f.body = (*buffer)[:size]
		_, err = io.ReadFull(in, f.body)
	}
	if err != nil {
		return err
	}
	l.handling.Store(true)
	defer l.handling.Store(false)
	return handle(f)
}
