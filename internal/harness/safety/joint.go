package safety

import "github.com/raftlab/raftlab/raftapi"

// JointConsensus checks that all servers apply the same configurations, and that
// each follows from the one before, so that their quorums overlap (§6).
type JointConsensus struct {
	// Current is the last that any server applied. It begins as the founders.
	Current raftapi.Configuration

	entries map[int]raftapi.Configuration // by index; zero where there is none
}

// Applied records that server applied config at index, or something else if
// config is zero. It reports whether that takes a change a step further.
func (j *JointConsensus) Applied(server string, index int, config raftapi.Configuration) (news bool, v *Violation) {
	if first, known := j.entries[index]; known {
		if first != config {
			v = violation("State Machine Safety", "At index %d, %s applied %s, but another server had applied %s.",
				index, server, describe(config), describe(first))
		}
		return false, v
	}
	if j.entries == nil {
		j.entries = map[int]raftapi.Configuration{}
	}
	j.entries[index] = config
	if config == (raftapi.Configuration{}) || config == j.Current {
		return false, nil
	}
	if !follows(j.Current, config) {
		return false, violation("Joint Consensus", "%s applied the configuration %q at index %d, which cannot follow %q.",
			server, config, index, j.Current)
	}
	j.Current = config
	return true, nil
}

func follows(before, after raftapi.Configuration) bool {
	switch {
	case before.Joint:
		return after == raftapi.Configuration{Voters: before.Next}
	case before.Changing():
		return after == raftapi.Configuration{Voters: before.Voters, Next: before.Next, Joint: true} ||
			after == raftapi.Configuration{Voters: before.Voters}
	default:
		skipsLearning := after.Joint && after.Next&^before.Voters != 0
		return after.Voters == before.Voters && after.Changing() && !skipsLearning
	}
}

func describe(config raftapi.Configuration) string {
	if config == (raftapi.Configuration{}) {
		return "no configuration"
	}
	return config.String()
}
