// Package kvapi is what a key/value clerk may offer beyond Get, Put and Append.
//
// Each feature is a small interface that a Clerk may or may not satisfy. Tests and
// commands find it by type assertion, so they also compile against a clerk that
// has only the classic methods.
//
// A key that is absent reads as "". One that was given the value "" is present.
package kvapi

import (
	"context"
	"errors"
	"fmt"
)

// Classic is what every clerk offers. These methods, and those of [Extended], keep
// trying until they succeed.
type Classic interface {
	Get(key string) string
	Put(key, value string)
	Append(key, value string)
}

// Extended is the rest of the store's operations.
type Extended interface {
	// Delete removes key, and reports whether it was present.
	Delete(key string) bool
	// CompareAndSwap sets key to value if it reads as old, and reports whether it did.
	CompareAndSwap(key, old, value string) bool
	// GetAll returns every key that is present, as they all were at one instant.
	GetAll() map[string]string
}

// A Doer runs any operation under a context, for programs that cannot wait forever.
type Doer interface {
	// Do keeps trying until op is done or ctx ends, and then returns an error that
	// wraps ctx.Err(). A write that fails has had no effect and never will, unless
	// the error wraps ErrMaybe. That promise needs a transport that does not
	// duplicate requests, such as TCP.
	//
	// The other errors are ErrBadOp, ErrTooLarge and ErrStoreFull.
	Do(ctx context.Context, op Op) (Result, error)
}

// An Admin changes who serves. Its methods wait for the outcome. Besides ctx.Err(),
// which leaves the outcome open, they fail with the errors of package raftapi and
// with errors.ErrUnsupported if the servers' Raft lacks the feature.
type Admin interface {
	// ChangeMembers makes the servers in add voters, and retires those in remove.
	// It succeeds at once if that is so already. It may fail with ErrGaveUp.
	ChangeMembers(ctx context.Context, add, remove []int) error
	// TransferLeadership makes target the leader. It may fail with ErrGaveUp.
	TransferLeadership(ctx context.Context, target int) error
}

// A Kind names an operation.
type Kind uint8

// Get and List are the reads.
const (
	Get            Kind = iota + 1 // Value is the key's, and OK says whether it is present
	Put                            // no result
	Append                         // no result
	Delete                         // OK says whether the key was present
	CompareAndSwap                 // OK says whether the key read as Old, and so now holds Value
	List                           // Pairs are the keys that start with Key, in order and as of one instant
)

func (k Kind) String() string {
	if k < Get || k > List {
		return fmt.Sprintf("Kind(%d)", k)
	}
	return [...]string{"Get", "Put", "Append", "Delete", "CompareAndSwap", "List"}[k-Get]
}

// Reads reports whether operations of this kind change nothing.
func (k Kind) Reads() bool { return k == Get || k == List }

// An Op is an operation with its arguments.
type Op struct {
	Kind            Kind
	Key, Old, Value string
	// A List takes only the keys from Start on. If PageSize is not 0, it stops once
	// it has that many bytes of keys and values.
	Start    string
	PageSize int
}

// A Result is what an operation returns. The fields that it has no use for are zero.
type Result struct {
	Value string
	OK    bool
	Pairs []Pair
	// Next, if not "", is the Start of the next page of a List.
	Next string
}

// A Pair is a key with its value.
type Pair struct{ Key, Value string }

// The limits, in bytes. A key counts toward the store's size with its value and
// KeyOverhead.
const (
	MaxKeySize   = 4 << 10
	MaxValueSize = 1 << 20
	MaxStoreSize = 512 << 20
	KeyOverhead  = 32
)

// Errors may be wrapped: test with [errors.Is].
var (
	ErrMaybe     = errors.New("the write may or may not have happened")
	ErrBadOp     = errors.New("no such operation")
	ErrTooLarge  = errors.New("a key takes at most 4 KiB, and a value 1 MiB")
	ErrStoreFull = errors.New("the store would outgrow 512 MiB")
	ErrGaveUp    = errors.New("the leader gave up on a server that did not catch up")
)

// Validate returns ErrBadOp or ErrTooLarge if no store would take the operation.
func (op Op) Validate() error {
	switch {
	case op.Kind < Get || op.Kind > List:
		return fmt.Errorf("%w: %v", ErrBadOp, op.Kind)
	case max(len(op.Key), len(op.Start)) > MaxKeySize || max(len(op.Old), len(op.Value)) > MaxValueSize:
		return ErrTooLarge
	}
	return nil
}
