package safety

// LogMatching checks that a command is applied only at the index where its leader
// put it, so that every log that holds it agrees with the leader's up to there.
// A command can be applied before its Start has returned.
type LogMatching struct {
	promised map[Command]placement
	applied  map[Command]placement
	newest   Slot // of the last command given to Follows
}

type placement struct {
	server string
	index  int // 0 if Start refused
}

// Started records what server's Start said of command: an index, or 0 for a refusal.
func (l *LogMatching) Started(server string, command Command, index int) *Violation {
	l.prepare()
	l.promised[command] = placement{server, index}
	return l.check(command)
}

// Applied records that server applied command at index.
func (l *LogMatching) Applied(server string, command Command, index int) *Violation {
	l.prepare()
	l.applied[command] = placement{server, index}
	return l.check(command)
}

// Follows records that server was the first to apply command, which Start took in
// the slot's term, or 0 if Start has not returned. The terms in a log never fall.
func (l *LogMatching) Follows(server string, command Command, slot Slot) *Violation {
	before := l.newest
	if slot.Term == 0 {
		return nil
	}
	if l.newest = slot; slot.Index > before.Index && slot.Term < before.Term {
		return violation("Log Matching",
			"%s applied %v of term %d at index %d, after a command of term %d at index %d. No leader's log ever held both.",
			server, command, slot.Term, slot.Index, before.Term, before.Index)
	}
	return nil
}

func (l *LogMatching) prepare() {
	if l.promised == nil {
		l.promised, l.applied = map[Command]placement{}, map[Command]placement{}
	}
}

func (l *LogMatching) check(command Command) *Violation {
	const property = "Log Matching"
	promised, started := l.promised[command]
	applied, committed := l.applied[command]
	switch {
	case !started || !committed || promised.index == applied.index:
		return nil
	case promised.index == 0:
		return violation(property, "%s applied %v at index %d, though Start on %s had refused it as not the leader.",
			applied.server, command, applied.index, promised.server)
	}
	return violation(property, "%s applied %v at index %d, but Start on %s returned index %d for it.",
		applied.server, command, applied.index, promised.server, promised.index)
}
