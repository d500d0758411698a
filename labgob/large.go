package labgob

import "slices"

// Go cannot interrupt a goroutine in the middle of one copy, and its collector
// stops all the others while it waits for that one. Copying a snapshot of 100 MB
// into fresh memory would so hold up a leader's heartbeats until it is deposed.
const pieceSize = 1 << 20

// Clone is bytes.Clone for data that may be very large. That one can stall all
// goroutines until it is done, and this one lets them run.
func Clone(data []byte) []byte {
	if len(data) <= pieceSize {
		return slices.Clone(data)
	}
	return appendLarge(nil, data)
}

// appendLarge is append, in pieces if data is large.
func appendLarge(b, data []byte) []byte {
	if len(data) <= pieceSize {
		return append(b, data...)
	}
	if len(data) > cap(b)-len(b) {
		// Unlike append, make clears memory in pieces. The spare room is for what follows.
		b = appendLarge(make([]byte, 0, 2*len(b)+len(data)+maxDefinitionSize), b)
	}
	for piece := range slices.Chunk(data, pieceSize) {
		b = appendPiece(b, piece)
	}
	return b
}

// appendPiece must stay a call, as that is where a goroutine can be interrupted.
//
//go:noinline
func appendPiece(b, piece []byte) []byte { return append(b, piece...) }
