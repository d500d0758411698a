package kvapi

import "github.com/tidwall/btree"

// A Table is an ordered map, for a store that may grow large. Its Copy takes
// constant time: the two share their nodes until either writes to them. So a
// snapshot or a listing of a million keys need not hold up the writes.
//
// new(Table) is empty. See github.com/tidwall/btree for Get, Set, Delete and Ascend.
type Table = btree.Map[string, string]
