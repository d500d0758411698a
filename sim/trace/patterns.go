package trace

import (
	"regexp"
	"sync"
)

// raftRoot starts the paths of a Raft's fields on a node that has a service too.
const raftRoot = "Raft."

// Guesses at what a solution's names mean. They are compiled on first use, as every
// run links this package and few are traced.
var (
	// essentialPath is a field that Raft's rules or a service's progress turn on.
	essentialPath = lazily(`(?i)(^|\.)(state|status|num|voted?for|(cur\w*)?term|\w*(role|commit|applied)(index)?|(next|match)index)$`)
	// progressPath is one that means something on a leader only.
	progressPath = lazily(`(?i)(next|match)index$`)
	// ballotPath is a field, beside the log, that a Raft must not forget.
	ballotPath = lazily(`(?i)^(\w+\.){0,2}((cur|curr|current)?term|voted?for)$`)

	electionChange = lazily(`(?i)(term|vote\w*|role|state|status) \S+→`)
	ballotChange   = lazily(`(?i)\b((cur|curr|current)?term|voted?for) \S+→`)
	voteChange     = lazily(`(?i)\bvoted?for \S+→\d`)
	longNumber     = lazily(`\d{9,}(\d{4})\b`)
)

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
