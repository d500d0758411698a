package safety

// LogMatching checks that a command is applied only at the index where its leader
// put it, so that every log that holds it agrees with the leader's up to there.
// A command can be applied before its Start has returned.
type LogMatching struct {
	promised map[Command]placement
	applied  map[Command]placement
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
