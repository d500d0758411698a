package safety

// ElectionSafety checks that at most one server leads in a term.
type ElectionSafety struct {
	leaders map[int]string // by term
}

// Leads records that server claimed to lead in term, and whether that is news.
func (e *ElectionSafety) Leads(server string, term int) (news bool, v *Violation) {
	if earlier, known := e.leaders[term]; known {
		if earlier != server {
			v = violation("Election Safety", "%s and %s both claimed to lead in term %d.", earlier, server, term)
		}
		return false, v
	}
	if e.leaders == nil {
		e.leaders = map[int]string{}
	}
	e.leaders[term] = server
	return true, nil
}

// RisingTerm checks that one server's term never falls.
type RisingTerm struct {
	term int
}

// Reports records a term. The calls that returned the terms must not overlap.
func (r *RisingTerm) Reports(server string, term int) *Violation {
	if term < r.term {
		return violation("Terms Only Rise", "%s reported term %d after it had reported term %d.", server, term, r.term)
	}
	r.term = term
	return nil
}
