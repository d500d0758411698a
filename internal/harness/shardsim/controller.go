// Package shardsim runs the shard controller and the sharded store on the harness.
// It knows only the labs' public calls, never an RPC's name or fields, and never
// which way a solution moves its shards.
package shardsim

import (
	"fmt"
	"maps"
	"slices"

	"github.com/raftlab/raftlab/internal/harness"
	"github.com/raftlab/raftlab/internal/harness/servicesim"
	"github.com/raftlab/raftlab/labrpc"
	models "github.com/raftlab/raftlab/porcupine-models"
	"github.com/raftlab/raftlab/sim"
)

// A ControllerLab is the way into a solution's controller. Both run as student code.
type ControllerLab struct {
	Start   servicesim.Starter
	Connect func(servers []*labrpc.ClientEnd) AdminClerk
}

// A Controller is the shard controller's servers and clients. Each configuration
// that a client is given is checked at once; Finish checks them as a whole.
type Controller struct {
	*servicesim.Group
	Admins *servicesim.Clients[models.ControllerInput, models.Config]
	// Spec says what Finish demands.
	Spec models.Controller

	cluster *harness.Cluster
	// serversOf names the servers of a group that is about to join.
	serversOf func(gid int) []string
	changes   []models.ControllerInput // the calls of Join, Leave and Move that have returned
	seen      map[int]models.Config    // the first answer for each number
	observer  *Admin
}

// NewController starts a controller alone, whose groups exist only by name.
func NewController(c *harness.Cluster, servers int, lab ControllerLab) *Controller {
	joins := 0
	return startController(c, "S", "C", servers, lab, func(gid int) []string {
		joins++ // a group that joins again does so with other servers
		return []string{fmt.Sprintf("group-%d-server-%da", gid, joins), fmt.Sprintf("group-%d-server-%db", gid, joins)}
	})
}

func startController(c *harness.Cluster, serverPrefix, clientPrefix string, servers int, lab ControllerLab,
	serversOf func(gid int) []string,
) *Controller {
	ctl := &Controller{
		Group:   servicesim.StartGroup(c, serverPrefix, servers, lab.Start),
		cluster: c, serversOf: serversOf, seen: map[int]models.Config{0: {}},
	}
	model := ctl.Spec.Model()
	model.Partition = func(history []models.ControllerOperation) [][]models.ControllerOperation {
		if ctl.Spec.Configs == nil {
			return nil // the order of the calls can be judged only once Finish has read them back
		}
		return [][]models.ControllerOperation{history}
	}
	ctl.Admins = servicesim.NewClients(c, clientPrefix, model, func(p *harness.Process) AdminClerk {
		return lab.Connect(p.Dial(ctl.Servers...))
	})
	ctl.Admins.OnReturn = ctl.checkReturn
	return ctl
}

func (ctl *Controller) checkReturn(op *AdminOperation) {
	if op.Input.Call != models.Query {
		ctl.changes = append(ctl.changes, op.Input)
		sim.Logf("%v returns", op)
		return
	}
	config := op.Output
	if first, seen := ctl.seen[config.Num]; seen && !first.Equal(config) {
		sim.Fail("Immutable History", "%v returned\n    %s\nbut configuration %d is\n    %s", op, inFull(config), config.Num, inFull(first))
	}
	ctl.seen[config.Num] = config
	if shard, stray := config.Stray(); stray {
		sim.Fail("Valid Owners", "%v returned %v, which gives shard %d to group %d.", op, config, shard, config.Shards[shard])
	}
}

func inFull(c models.Config) string {
	return fmt.Sprintf("#%d shards %v groups %v", c.Num, c.Shards, c.Groups)
}

// ReadHistory asks for every configuration, and returns them by number.
func (ctl *Controller) ReadHistory() []models.Config {
	latest := ctl.Observer().Query(-1)
	var configs []models.Config
	for num := range latest.Num {
		config := ctl.Observer().Query(num)
		if config.Num != num {
			sim.Fail("Immutable History", "Query(%d) returned %v, though the latest is number %d.", num, config, latest.Num)
		}
		configs = append(configs, config)
	}
	return append(configs, latest)
}

// Finish ends all faults and work, and checks the configurations and the history.
func (ctl *Controller) Finish() {
	ctl.cluster.Calm()
	ctl.Admins.Settle()
	configs := ctl.ReadHistory()
	if latest := len(configs) - 1; latest > len(ctl.changes) {
		sim.Fail("Exactly Once", "The latest configuration is number %d, after only %d calls of Join, Leave and Move. Each makes at most one.",
			latest, len(ctl.changes))
	}
	for i, after := range configs[1:] {
		ctl.checkStep(configs[i], after)
	}
	ctl.Spec.Configs = configs
	ctl.Admins.Check()
}

// checkStep gives their own names to mistakes that the model would refuse as well.
func (ctl *Controller) checkStep(before, after models.Config) {
	moves, fewest := before.Moves(after), before.FewestMoves(after.Groups)
	step := fmt.Sprintf("\n    %v\n    %v", before, after)
	switch {
	case slices.Equal(slices.Sorted(maps.Keys(before.Groups)), slices.Sorted(maps.Keys(after.Groups))):
		if moves > 1 {
			sim.Fail("Fewest Moves", "%d shards moved, though no group joined or left. A Move moves one:%s", moves, step)
		}
	case ctl.Spec.AnySpread:
	case !after.Even():
		sim.Fail("Even Load", "After a Join or a Leave, one group has at least two shards more than another:%s", step)
	case moves > fewest:
		sim.Fail("Fewest Moves", "A Join or a Leave moved %d shards, where %d would do:%s", moves, fewest, step)
	}
	if !slices.ContainsFunc(ctl.changes, func(call models.ControllerInput) bool { return ctl.Spec.Allows(call, before, after) }) {
		sim.Fail("Faithful Changes", "No Join, Leave or Move that was called turns the first of these into the second:\n    %s\n    %s",
			inFull(before), inFull(after))
	}
}
