package runner

import "fmt"

// A headAndTail keeps the first and the last limit bytes written to it.
type headAndTail struct {
	limit      int
	head, tail []byte
	total      int64
}

func (b *headAndTail) Write(p []byte) (int, error) {
	b.total += int64(len(p))
	room := min(b.limit-len(b.head), len(p))
	b.head = append(b.head, p[:room]...)
	b.tail = append(b.tail, p[room:]...)
	if len(b.tail) > 2*b.limit {
		b.tail = append(b.tail[:0], b.tail[len(b.tail)-b.limit:]...)
	}
	return len(p), nil
}

func (b *headAndTail) String() string {
	tail := b.tail[max(len(b.tail)-b.limit, 0):]
	if dropped := b.total - int64(len(b.head)+len(tail)); dropped > 0 {
		return fmt.Sprintf("%s\n[%d bytes left out]\n%s", b.head, dropped, tail)
	}
	return string(b.head) + string(tail)
}
