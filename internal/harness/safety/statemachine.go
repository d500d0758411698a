package safety

// maxSkipped is how many internal entries in a row a server may leave undelivered.
const maxSkipped = 1 << 16

// StateMachineSafety checks that all servers apply the same command at an index,
// each in order and once.
type StateMachineSafety struct {
	log []firstApply // log[0] is index 1
}

type firstApply struct {
	command Command
	server  string
}

// Applied records that server, whose state reflected the log up to last, applied
// command at index. It thereby claims that all entries between are Internal.
func (s *StateMachineSafety) Applied(server string, last, index int, command Command) *Violation {
	if index <= last || index > last+maxSkipped {
		return violation("Ordered Apply", "%s applied index %d (%v) when it was due to apply index %d.",
			server, index, command, last+1)
	}
	for skipped := last + 1; skipped < index; skipped++ {
		if first := s.at(skipped, firstApply{Internal, server}); first.command != Internal {
			return violation("Ordered Apply", "%s applied index %d right after index %d, skipping index %d, where %s applied %v.",
				server, index, last, skipped, first.server, first.command)
		}
	}
	if first := s.at(index, firstApply{command, server}); first.command != command {
		return violation("State Machine Safety", "At index %d, %s applied %v, but %s had applied %v.",
			index, server, command, first.server, first.command)
	}
	return nil
}

// Installed records that server, whose state reflected the log up to last, was
// given a snapshot up to index. Getting the same state again does no harm.
func (s *StateMachineSafety) Installed(server string, last, index int) *Violation {
	if index < last {
		return violation("Ordered Apply", "%s delivered a snapshot up to index %d after index %d, so its state went back.",
			server, index, last)
	}
	return nil
}

// Len returns the highest index that any server has applied.
func (s *StateMachineSafety) Len() int { return len(s.log) }

// ForgetAfter is for a run that goes back to when index was the highest.
func (s *StateMachineSafety) ForgetAfter(index int) { s.log = s.log[:index] }

// at returns the first claim about index, which is claim if there was none.
func (s *StateMachineSafety) at(index int, claim firstApply) firstApply {
	if index > len(s.log) {
		s.log = append(s.log, claim)
	}
	return s.log[index-1]
}
