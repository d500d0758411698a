package tcp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const bufferSize = 64 << 10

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

	mu      sync.Mutex
	queue   []frame
	backlog int // the bytes in queue
	largest int // the bytes of its largest frame, which does not count toward maxBacklog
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

// send queues a frame and never blocks. The frame is lost if the link ends.
func (l *link) send(f frame) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.backlog-l.largest > maxBacklog {
		l.close(errBacklog)
		return
	}
	l.queue = append(l.queue, f)
	l.backlog += headerSize + len(f.body)
	l.largest = max(l.largest, len(f.body))
	if len(l.queue) == 1 {
		l.queued <- struct{}{} // it has room: the writer took the last signal before it emptied the queue
	}
}

func (l *link) write() {
	out := bufio.NewWriterSize(l.socket, bufferSize)
	var batch []frame
	var header []byte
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
		batch, l.queue = l.queue, batch[:0]
		l.backlog, l.largest = 0, 0
		l.mu.Unlock()

		for _, f := range batch {
			header = f.appendHeader(header[:0])
			_, _ = out.Write(header) // Flush reports any error
			_, _ = out.Write(f.body)
		}
		clear(batch)
		if err := out.Flush(); err != nil {
			l.close(err)
		}
	}
}

// watch sends pulses and listens for them. It counts its own pulses and not the
// time, so a process that was paused does not blame the other end.
func (l *link) watch() {
	var silence time.Duration
	l.everyPulse(func() {
		l.send(frame{kind: kindPulse})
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

// receive hands each frame but the pulses to handle. It returns why the link ended.
func (l *link) receive(limit int, handle func(frame) error) error {
	frames := frameReader{from: bufio.NewReaderSize(l, bufferSize), limit: limit}
	for {
		f, err := frames.next()
		if err == nil && f.kind != kindPulse {
			err = handle(f)
		}
		if err != nil {
			l.close(err)
			return context.Cause(l.ctx)
		}
	}
}
