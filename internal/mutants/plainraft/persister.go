package raft

import reference "github.com/raftlab/raftlab/raft"

// Persister lets this package compile where it lies. In the reference's place it
// gets the course's persister.go instead of this file.
type Persister = reference.Persister
