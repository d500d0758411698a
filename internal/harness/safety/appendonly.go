package safety

// LeaderAppendOnly checks that a leader never overwrites its own entries: no two
// commands get the same index in one term.
type LeaderAppendOnly struct {
	taken map[Slot]Command
}

// Accepted records that server's Start took command.
func (l *LeaderAppendOnly) Accepted(server string, command Command, slot Slot) *Violation {
	const property = "Leader Append-Only"
	if slot.Index < 1 {
		return violation(property, "Start on %s returned index %d for %v. The first index is 1.", server, slot.Index, command)
	}
	if earlier, taken := l.taken[slot]; taken {
		return violation(property, "Start on %s returned index %d in term %d both for %v and for %v.",
			server, slot.Index, slot.Term, earlier, command)
	}
	if l.taken == nil {
		l.taken = map[Slot]Command{}
	}
	l.taken[slot] = command
	return nil
}
