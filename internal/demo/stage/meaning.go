package stage

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/raftlab/raftlab/internal/demo/scene"
	"github.com/raftlab/raftlab/internal/inspect"
)

// A meaning is what a request is for, as guessed from its shape and its names.
type meaning struct {
	kind    scene.Kind
	entries int
	term    int // of a request for a vote
}

func (m meaning) isBallot() bool { return m.kind == scene.VoteKind || m.kind == scene.PreVoteKind }

var (
	ballotName    = regexp.MustCompile(`(?i)vot|elect|ballot|campaign|candidate`)
	preVoteName   = regexp.MustCompile(`(?i)pre_?(vot|elect)|Request_?Pre|^(is)?pre$`)
	heartbeatName = regexp.MustCompile(`(?i)append|beat|replicat|ping`)
	termName      = regexp.MustCompile(`(?i)^(\w+\.)?(cur|curr|current|candidate|candidates|my|reply|voter|follower)?_?(term|epoch)$`)
	consentName   = regexp.MustCompile(`(?i)grant|succe|^ok$|vote|accept|agree|yes`)
)

func interpret(method string, fields []inspect.Field) meaning {
	m := meaning{term: termOf(fields)}
	var hasList, hasBytes, hasData bool
	ballot, pre := ballotName.MatchString(method), preVoteName.MatchString(method)
	for _, field := range fields {
		if length, isList := strings.CutPrefix(field.Value, "len "); isList && !hasList {
			m.entries, _ = strconv.Atoi(length)
			hasList = true
		}
		if size, isBytes := strings.CutSuffix(field.Value, " bytes"); isBytes {
			hasBytes, hasData = true, hasData || size != "0"
		}
		ballot = ballot || ballotName.MatchString(field.Path) && !strings.Contains(field.Path, ".")
		pre = pre || field.Value == "true" && preVoteName.MatchString(field.Path)
	}
	switch {
	case hasData, hasBytes && !hasList:
		m.kind = scene.SnapshotKind
	case m.entries > 0:
		m.kind = scene.EntriesKind
	case hasList:
		m.kind = scene.HeartbeatKind
	case pre:
		m.kind = scene.PreVoteKind
	case ballot:
		m.kind = scene.VoteKind
	case heartbeatName.MatchString(method):
		m.kind = scene.HeartbeatKind
	default:
		m.kind = scene.OtherKind
	}
	return m
}

// termOf returns the sender's term, or 0 if no field looks like it.
func termOf(fields []inspect.Field) int {
	for _, field := range fields {
		if termName.MatchString(field.Path) {
			term, _ := strconv.Atoi(field.Value)
			return term
		}
	}
	return 0
}

// agreement reads the yes or no of a reply: a flag with a likely name, or its only one.
func agreement(fields []inspect.Field) (agrees, known bool) {
	flags := 0
	for _, field := range fields {
		if field.Value != "true" && field.Value != "false" {
			continue
		}
		if agrees = field.Value == "true"; consentName.MatchString(field.Path) {
			return agrees, true
		}
		flags++
	}
	return agrees && flags == 1, flags == 1
}
