package models

import (
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A StoreCall names one of a key/value store's operations.
type StoreCall string

// A key that is absent reads as "", for Append and CompareAndSwap too.
const (
	Get            StoreCall = "Get"            // Value is the key's
	Lookup         StoreCall = "Lookup"         // Get, and OK says whether the key is present
	Put            StoreCall = "Put"            // no output
	Append         StoreCall = "Append"         // no output
	GetAndAppend   StoreCall = "GetAndAppend"   // Value is the key's before the append
	Delete         StoreCall = "Delete"         // OK says whether the key was present
	CompareAndSwap StoreCall = "CompareAndSwap" // OK says whether the key held Old, and so now holds Value
	GetAll         StoreCall = "GetAll"         // All is every key that is present
)

// A StoreInput is a call with its arguments.
type StoreInput struct {
	Call            StoreCall
	Key, Old, Value string
}

// A StoreOutput is what a call returned. The fields that it has no use for are zero.
type StoreOutput struct {
	Value string
	OK    bool
	All   map[string]string
}

// A StoreOperation is an element of a store's history.
type StoreOperation = Operation[StoreInput, StoreOutput]

// A StoreState holds the keys that are present, in order.
type StoreState []pair

type pair struct{ key, value string }

// Store specifies the key/value stores: kvsrv, kvraft and shardkv.
var Store = Model[StoreState, StoreInput, StoreOutput]{
	Init:              func() StoreState { return nil },
	Step:              stepStore,
	Equal:             slices.Equal[StoreState],
	Hash:              hashStore,
	Blur:              blurUnseenValues,
	ReadOnly:          func(in StoreInput) bool { return in.Call == Get || in.Call == Lookup || in.Call == GetAll },
	Partition:         partitionByKey,
	DescribeOperation: describeStoreOperation,
	DescribeState:     StoreState.String,
}

func stepStore(state StoreState, in StoreInput, out *StoreOutput) (StoreState, bool) {
	next, want := state.run(in)
	return next, out == nil || out.Value == want.Value && out.OK == want.OK && maps.Equal(out.All, want.All)
}

func (s StoreState) run(in StoreInput) (StoreState, StoreOutput) {
	i, present := s.find(in.Key)
	before, after, value := s[:i], s[i:], ""
	if present {
		after, value = s[i+1:], s[i].value
	}
	holding := func(value string) StoreState { return slices.Concat(before, StoreState{{in.Key, value}}, after) }

	switch in.Call {
	case Get:
		return s, StoreOutput{Value: value}
	case Lookup:
		return s, StoreOutput{Value: value, OK: present}
	case Put:
		return holding(in.Value), StoreOutput{}
	case Append:
		return holding(value + in.Value), StoreOutput{}
	case GetAndAppend:
		return holding(value + in.Value), StoreOutput{Value: value}
	case Delete:
		return slices.Concat(before, after), StoreOutput{OK: present}
	case CompareAndSwap:
		if value != in.Old {
			return s, StoreOutput{}
		}
		return holding(in.Value), StoreOutput{OK: true}
	case GetAll:
		return s, StoreOutput{All: s.all()}
	}
	panic(fmt.Sprintf("models: a store has no call %q", in.Call))
}

func (s StoreState) find(key string) (i int, present bool) {
	return slices.BinarySearchFunc(s, key, func(p pair, key string) int { return strings.Compare(p.key, key) })
}

func (s StoreState) all() map[string]string {
	all := make(map[string]string, len(s))
	for _, p := range s {
		all[p.key] = p.value
	}
	return all
}

var hashSeed = maphash.MakeSeed()

func hashStore(s StoreState) (hash uint64) {
	for _, p := range s {
		hash = 31*hash + maphash.Comparable(hashSeed, p)
	}
	return hash
}

// partitionByKey keeps a history whole if it has a GetAll, which ties the keys
// together: each key's part could be linearizable, and the whole not.
func partitionByKey(history []StoreOperation) (parts [][]StoreOperation) {
	byKey := map[string][]StoreOperation{}
	for _, op := range history {
		if op.Input.Call == GetAll {
			return [][]StoreOperation{history}
		}
		byKey[op.Input.Key] = append(byKey[op.Input.Key], op)
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		parts = append(parts, byKey[key])
	}
	return parts
}

func (in StoreInput) String() string {
	switch in.Call {
	case GetAll:
		return "GetAll()"
	case Put, Append:
		return fmt.Sprintf("%s(%s, %s)", in.Call, quote(in.Key), quote(in.Value))
	case GetAndAppend: // the clerk's name for it
		return fmt.Sprintf("Append(%s, %s)", quote(in.Key), quote(in.Value))
	case CompareAndSwap:
		return fmt.Sprintf("%s(%s, %s, %s)", in.Call, quote(in.Key), quote(in.Old), quote(in.Value))
	default:
		return fmt.Sprintf("%s(%s)", in.Call, quote(in.Key))
	}
}

func describeStoreOperation(in StoreInput, out *StoreOutput) string {
	switch {
	case out == nil || in.Call == Put || in.Call == Append:
		return in.String()
	case in.Call == Delete || in.Call == CompareAndSwap:
		return fmt.Sprintf("%v -> %t", in, out.OK)
	case in.Call == GetAll:
		return fmt.Sprintf("%v -> %s", in, describeKeys(out.All))
	case in.Call == Lookup && !out.OK:
		return fmt.Sprintf("%v -> absent", in)
	default:
		return fmt.Sprintf("%v -> %s", in, quote(out.Value))
	}
}

func (s StoreState) String() string { return describeKeys(s.all()) }

// A description shows at most so many keys, and so many bytes of a string.
const (
	keysShown  = 8
	bytesShown = 72
)

func describeKeys(all map[string]string) string {
	var texts []string
	for i, key := range slices.Sorted(maps.Keys(all)) {
		if i == keysShown {
			texts = append(texts, fmt.Sprintf("and %d more", len(all)-i))
			break
		}
		texts = append(texts, quote(key)+": "+quote(all[key]))
	}
	return "{" + strings.Join(texts, ", ") + "}"
}

// quote leaves out the middle of a long string: appends differ at the end.
func quote(text string) string {
	if len(text) <= bytesShown {
		return strconv.Quote(text)
	}
	return strconv.Quote(text[:bytesShown/4]) + "..." + strconv.Quote(text[len(text)-3*bytesShown/4:])
}
