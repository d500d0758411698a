package stage

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/raftlab/raftlab/internal/demo/scene"
	"github.com/raftlab/raftlab/internal/harness/history"
	"github.com/raftlab/raftlab/internal/harness/safety"
	models "github.com/raftlab/raftlab/porcupine-models"
)

// searchSteps keeps a check short enough to run between two frames.
const searchSteps = 50_000

// A judge runs the tests' own checkers on the demo.
type judge struct {
	elections safety.ElectionSafety
	applies   safety.StateMachineSafety
	committed int // the highest index that any server has applied

	order            history.Verdict // empty while no read has returned
	orderEvidence    string
	broken, evidence string
}

func (j *judge) verdict() scene.Verdict {
	verdict := scene.Verdict{History: string(history.Linearizable), Broken: j.broken, Evidence: j.evidence}
	if j.order != "" {
		verdict.History = string(j.order)
	}
	if j.orderEvidence != "" && j.evidence != "" {
		verdict.Evidence += "\n"
	}
	verdict.Evidence += j.orderEvidence
	return verdict
}

// broke keeps the first broken property, of which later ones tend to be effects.
func (st *stage) broke(property, evidence string) {
	if st.broken == "" {
		st.broken, st.evidence = property, evidence
		st.tell(alarm, "%s is broken. %s", property, evidence)
	}
}

var commandNumber = regexp.MustCompile(`command (\d+)|no command of the test's`)

func (st *stage) check(v *safety.Violation) {
	if v == nil {
		return
	}
	st.broke(v.Property, commandNumber.ReplaceAllStringFunc(v.Evidence, func(name string) string {
		id, _ := strconv.Atoi(commandNumber.FindStringSubmatch(name)[1])
		return st.label(fmt.Sprintf(printedID, id))
	}))
}

func (st *stage) judgeLeader(s *server) {
	_, violation := st.elections.Leads(s.Name, s.term)
	st.check(violation)
}

// judgeApply reports whether no server has applied this far before.
func (st *stage) judgeApply(l *life, index, id int) (first bool) {
	if st.broken == "" { // the checker's record ends with its first complaint
		st.check(st.applies.Applied(l.server.Name, l.applied, index, safety.Command(id)))
	}
	first, st.committed = index > st.committed, max(index, st.committed)
	return first
}

func (st *stage) judgeInstall(l *life, was int) {
	st.check(st.applies.Installed(l.server.Name, was, l.applied))
}

// judgeHistory is told of each read that returns. Nothing else can spoil a history.
func (st *stage) judgeHistory(read *operation) {
	if st.order == history.NotLinearizable {
		return
	}
	var relevant []models.StoreOperation
	for i, recorded := range st.history.Operations() {
		if op := st.operations[i]; op.Key == read.Key && op.Outcome != scene.Refused && op.Outcome != scene.Lost {
			relevant = append(relevant, recorded)
		}
	}
	result := history.Check(models.Store, relevant, searchSteps)
	if result.Verdict != history.Linearizable { // an undecided key stays so, whatever another shows
		st.order, st.orderEvidence = result.Verdict, result.Report
	}
	if result.Verdict == history.NotLinearizable {
		read.Outcome = scene.Wrong
		st.tell(alarm, "%v tells C%d that %s holds %s, which no order of the operations can explain.", read.life.server, read.Client, read.Key, read.Result)
	}
}
