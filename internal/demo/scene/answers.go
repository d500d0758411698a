package scene

import (
	"fmt"
	"slices"
)

// An Answer says why an entry is not committed yet, on some server that holds it.
type Answer struct {
	Index int    `json:"index"`
	Term  int    `json:"term"`
	Text  string `json:"text"`
}

// Answers explains each entry of f that some holder does not know to be committed.
// It sees all the logs, which no server can.
func Answers(f *Frame, setup Setup) (answers []Answer) {
	for _, s := range f.Servers {
		for index := max(s.Log.Commit+1, s.Log.First); index <= s.LastIndex(); index++ {
			entry, _ := s.Entry(index)
			if !slices.ContainsFunc(answers, func(a Answer) bool { return a.Index == index && a.Term == entry.Term }) {
				q := question{Frame: f, Setup: setup, index: index, term: entry.Term}
				answers = append(answers, Answer{index, entry.Term, q.answer()})
			}
		}
	}
	return answers
}

// A question is about the entry with one index and term.
type question struct {
	*Frame
	Setup
	index, term int
}

func (q question) holds(s Server) bool {
	entry, ok := s.Entry(q.index)
	return ok && entry.Term == q.term
}

func (q question) which(matches func(Server) bool) (ids []int) {
	for _, s := range q.Frame.Servers {
		if matches(s) {
			ids = append(ids, s.ID)
		}
	}
	return ids
}

func (q question) answer() string {
	knows := func(s Server) bool { return s.Log.Commit >= q.index }
	holders, leader := q.which(q.holds), q.Leader()
	_, leaderHasOne := leader.Entry(q.index)
	switch {
	case len(q.which(func(s Server) bool { return q.holds(s) && knows(s) })) > 0:
		return fmt.Sprintf("It is committed, but the news has not reached %s. It comes with the leader's next message.",
			q.Names(q.which(func(s Server) bool { return q.holds(s) && !knows(s) })...))
	case len(q.which(func(s Server) bool { _, has := s.Entry(q.index); return has && knows(s) })) > 0:
		return fmt.Sprintf("It never will be: another entry is committed at index %d, and will replace this one.", q.index)
	case len(q.which(knows)) > 0:
		return fmt.Sprintf("Index %d is committed on %s, but this server has not heard which entry is there.", q.index, q.Names(q.which(knows)...))
	case leader.ID == 0 || leader.Term < q.term:
		return fmt.Sprintf("Only a leader commits, and none that could has been elected. The entry is on %s.", q.Names(holders...))
	case !q.holds(leader) && leaderHasOne:
		return fmt.Sprintf("%s leads term %d with another entry at index %d, and will overwrite this one.", leader.Name, leader.Term, q.index)
	case !q.holds(leader):
		return fmt.Sprintf("%s leads term %d without this entry, and will overwrite it with the next one.", leader.Name, leader.Term)
	}
	if short := q.shortOfQuorum(holders); short != "" {
		return short
	}
	if last, _ := leader.Entry(leader.LastIndex()); last.Term < leader.Term {
		return fmt.Sprintf("A majority has it, but it is from term %d and %s leads term %d. "+
			"An old entry is committed only along with one of the leader's own term (Figure 8).", q.term, leader.Name, leader.Term)
	}
	if q.term < leader.Term {
		return fmt.Sprintf("A majority has it, but it is from term %d. It is committed once %s has committed an entry of term %d (Figure 8).",
			q.term, leader.Name, leader.Term)
	}
	return fmt.Sprintf("A majority has it (%s), but the leader, %s, has not had their replies yet.", q.Names(holders...), leader.Name)
}

// shortOfQuorum says which majority the holders do not make, if any.
func (q question) shortOfQuorum(holders []int) string {
	short := func(voters []int, called string) string {
		have := slices.DeleteFunc(slices.Clone(holders), func(id int) bool { return !slices.Contains(voters, id) })
		if len(have) > len(voters)/2 {
			return ""
		}
		return fmt.Sprintf("It is on %d of the %d %s (%s), and a majority is %d.", len(have), len(voters), called, q.Names(have...), len(voters)/2+1)
	}
	if !q.Config.Joint {
		return short(q.Config.Voters, "voters")
	}
	if text := short(q.Config.Voters, "old voters"); text != "" {
		return text
	}
	return short(q.Config.Next, "new voters")
}
