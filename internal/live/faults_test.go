//go:build slow && unix

package live

import (
	"context"
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/raftlab/raftlab/internal/harness/history"
	"github.com/raftlab/raftlab/internal/live/local"
	"github.com/raftlab/raftlab/internal/live/roster"
	"github.com/raftlab/raftlab/kvapi"
	"github.com/raftlab/raftlab/kvclient"
)

var (
	faultCount = flag.Int("faults", 25, "the least number of faults in TestFaults")
	faultSeed  = flag.Uint64("seed", 1, "chooses the faults and operations, though not their timing")
)

func TestFaults(t *testing.T) {
	cluster := startCluster(t, "--log-limit", "20000")
	load := startWorkload(t, cluster, *faultSeed)
	n := &nemesis{
		t: t, cluster: cluster, admin: dial(t, cluster), random: rand.New(rand.NewPCG(*faultSeed, 0)),
		voters: []int{1, 2, 3}, counts: map[string]int{},
	}
	for n.total < *faultCount && !t.Failed() {
		n.bout()
	}
	// The clients are still writing when everything goes down.
	killAll(cluster)
	load.stop()
	restartAll(t, cluster)

	j := load.judge(t, dial(t, cluster))
	t.Logf("%d faults: %v", n.total, n.counts)
	t.Logf("%d operations, %s, in term %d; %d writes ended as a maybe, and %d operations as not done; %d of %d acknowledged keys lost",
		j.operations, j.Verdict, leader(t.Context(), n.admin).Term, load.maybes, len(load.undone), len(j.lost), len(load.acked))
	if j.Verdict != history.Linearizable || len(j.lost) > 0 || len(load.acked) == 0 {
		t.Errorf("the history is %s, and these keys are lost: %.10q\n%s", j.Verdict, j.lost, j.Report)
	}
}

// The judge must be able to fail. Here all the disks go back in time.
func TestJudgeNoticesLostWrites(t *testing.T) {
	cluster := startCluster(t)
	backup := t.TempDir()
	killAll(cluster)
	check(t, os.CopyFS(backup, os.DirFS(filepath.Dir(cluster.Dir(1)))))
	restartAll(t, cluster)

	load := startWorkload(t, cluster, 1)
	for load.begun.Load() < 200 && !t.Failed() {
		time.Sleep(10 * time.Millisecond)
	}
	load.stop()
	killAll(cluster)
	check(t, errors.Join(os.RemoveAll(filepath.Dir(cluster.Dir(1))), os.CopyFS(filepath.Dir(cluster.Dir(1)), os.DirFS(backup))))
	restartAll(t, cluster)
	if j := load.judge(t, dial(t, cluster)); j.Verdict != history.NotLinearizable || len(j.lost) == 0 {
		t.Errorf("the history is %s, and %d keys are lost", j.Verdict, len(j.lost))
	}
}

func killAll(cluster *local.Cluster) {
	for id := 1; id <= cluster.Size(); id++ {
		cluster.Kill(id)
	}
}

func restartAll(t *testing.T, cluster *local.Cluster) {
	for id := 1; id <= cluster.Size(); id++ {
		check(t, cluster.Restart(id))
	}
}

// A nemesis breaks a cluster.
type nemesis struct {
	t       *testing.T
	cluster *local.Cluster
	admin   *kvclient.Client
	random  *rand.Rand

	voters, retired []int
	counts          map[string]int
	total           int
}

func (n *nemesis) count(fault string) {
	n.counts[fault]++
	n.total++
}

// bout piles up a few faults, most often during a change of members, and then
// mends everything and waits until the cluster works.
func (n *nemesis) bout() {
	victims := slices.Clone(n.voters)
	finishChange := func() {}
	if n.random.IntN(4) > 0 {
		finishChange = n.beginChange(&victims)
	}
	for range 1 + n.random.IntN(4) {
		time.Sleep(time.Duration(n.random.IntN(30)) * time.Millisecond)
		n.strike(victims)
		time.Sleep(time.Duration(n.random.IntN(700)) * time.Millisecond)
	}
	n.cluster.Heal()
	for _, id := range victims {
		check(n.t, errors.Join(n.cluster.Restart(id), n.cluster.Pause(id, false)))
	}
	finishChange()
	check(n.t, n.admin.Put(patiently(n.t), "alive", "yes"))
	time.Sleep(200 * time.Millisecond)
}

// strike aims at the leader half of the time.
func (n *nemesis) strike(victims []int) {
	running := slices.DeleteFunc(slices.Clone(victims), func(id int) bool { return n.cluster.PID(id) == 0 })
	if len(running) < 2 {
		return
	}
	n.random.Shuffle(len(running), func(i, j int) { running[i], running[j] = running[j], running[i] })
	if n.random.IntN(2) == 0 {
		ctx, cancel := context.WithTimeout(n.t.Context(), 50*time.Millisecond)
		defer cancel()
		if i := slices.Index(running, leader(ctx, n.admin).ID); i > 0 {
			running[0], running[i] = running[i], running[0]
		}
	}
	switch victim := running[0]; n.random.IntN(7) {
	case 0, 1:
		n.cluster.Kill(victim)
		n.count("kill")
	case 2:
		n.cluster.Kill(victim)
		check(n.t, n.cluster.Restart(victim))
		n.count("kill")
	case 3, 4:
		check(n.t, n.cluster.Pause(victim, true))
		n.count("pause")
	case 5:
		n.cluster.Isolate(running[:1+n.random.IntN(len(running)/2)]...)
		n.count("partition")
	case 6:
		n.cluster.Cut(running[1], victim)
		n.count("one-way cut")
	}
}

// beginChange adds or removes a voter in the background. A server that was removed
// runs on until the next change, and may come back with its old folder.
func (n *nemesis) beginChange(victims *[]int) (finish func()) {
	for _, id := range n.retired {
		n.cluster.Kill(id)
	}
	ctx := patiently(n.t)
	var change func() error
	var fault string
	if len(n.voters) == 5 || len(n.voters) > 3 && n.random.IntN(2) == 0 {
		id := n.take(&n.voters)
		n.retired = append(n.retired, id)
		fault, change = "remove", func() error { return n.admin.RemoveMember(ctx, id) }
	} else {
		id := n.candidate()
		n.voters, *victims = append(n.voters, id), append(*victims, id)
		address := n.cluster.Addresses()[id-1]
		fault, change = "add", func() error { return n.admin.AddMember(ctx, id, address) }
	}

	outcome := make(chan error, 1)
	go func() { outcome <- change() }()
	return func() {
		err := <-outcome
		// A fault may make either refuse, or give up on a server that is down.
		for errors.Is(err, kvclient.ErrWouldStall) || errors.Is(err, kvclient.ErrNotRunning) || errors.Is(err, kvapi.ErrGaveUp) {
			check(n.t, ctx.Err())
			err = change()
		}
		check(n.t, err)
		n.count(fault)
	}
}

// candidate returns a running server that is not a voter.
func (n *nemesis) candidate() int {
	if len(n.retired) > 0 && (n.random.IntN(2) == 0 || n.cluster.Size() == roster.MaxID) {
		id := n.take(&n.retired)
		check(n.t, n.cluster.Restart(id))
		return id
	}
	m, err := n.cluster.StartNew()
	check(n.t, err)
	return m.ID
}

func (n *nemesis) take(ids *[]int) int {
	i := n.random.IntN(len(*ids))
	id := (*ids)[i]
	*ids = slices.Delete(*ids, i, i+1)
	return id
}
