package staff

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/raftlab/raftlab/internal/cli"
	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/internal/mutants"
	"github.com/raftlab/raftlab/sim/runner"
)

type mutantsCommand struct {
	mutants.Options
	pattern string
	fresh   bool
}

func newMutantsCommand() *cobra.Command {
	m := &mutantsCommand{Plan: runner.DefaultPlan}
	cmd := &cobra.Command{
		Use:   "mutants [LAB...]",
		Short: "Plant known bugs in the solutions and print which test catches each",
		Long: `Mutants applies each patch in ` + mutants.Dir + ` in turn, without changing a file,
and runs the scenarios and seeds of a default run. It exits with 1 if a bug is
missed or misnamed, or if a legal variation fails.`,
		Example: "  go tool raftlab mutants\n  go tool raftlab mutants raft --fresh\n  go tool raftlab mutants --run plainraft/vote --thorough",
		RunE:    m.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&m.pattern, "run", "", "try only the patches whose FOLDER/NAME matches `REGEXP`")
	flags.BoolVar(&m.fresh, "fresh", false, "use random seeds in place of the default ones")
	flags.Uint64Var(&m.Plan.FirstSeed, "seed", m.Plan.FirstSeed, "start each scenario from seed `N`")
	flags.IntVar(&m.Plan.Seeds, "seeds", 0, "run `N` seeds of each scenario in place of its own number")
	flags.BoolVar(&m.Race, "race", false, "use the race detector for every patch, not only those that ask for it")
	flags.BoolVar(&m.Thorough, "thorough", false, "count all runs that catch a bug, and check the parts that it must pass")
	flags.BoolVar(&m.Reports, "reports", false, "print the report that a student would get for each bug")
	flags.DurationVar(&m.Hunt, "hunt", 0, "seek each bug as raftlab hunt would, for at most this `TIME`, as in 60s")
	cmd.MarkFlagsMutuallyExclusive("fresh", "seed")
	cmd.MarkFlagsMutuallyExclusive("hunt", "seeds")
	cmd.MarkFlagsMutuallyExclusive("hunt", "thorough")
	return cmd
}

func (m *mutantsCommand) run(cmd *cobra.Command, labs []string) error {
	if err := cli.CheckSeeds(cmd, m.Plan.Seeds); err != nil {
		return err
	}
	if cmd.Flags().Changed("hunt") && m.Hunt <= 0 {
		return errors.New("--hunt takes a time above zero, as in --hunt 60s")
	}
	suite, patches, err := m.choose(labs)
	if err != nil {
		return err
	}
	if m.fresh || m.Hunt > 0 && !cmd.Flags().Changed("seed") {
		m.Plan.FirstSeed = 1000 + rand.Uint64N(1e9)
		cmd.PrintErrf("fresh seeds; to repeat them: --seed %d\n", m.Plan.FirstSeed)
	}
	tried := 0
	trials, err := suite.TryAll(cmd.Context(), patches, m.Options, func(trial *mutants.Trial) {
		tried++
		cmd.PrintErrf("%d/%d %s: %s\n", tried, len(patches), trial.ID(), trial.Outcome)
	})
	if err != nil {
		return err
	}
	var text string
	var verdict error
	for _, trial := range trials {
		if !trial.Outcome.OK() {
			verdict = cli.ErrFailed
		}
		if !trial.Outcome.OK() || m.Reports {
			text += "\n" + trial.Explain() + "\n"
		}
	}
	if _, err := io.WriteString(cmd.OutOrStdout(), text+suite.Table(trials)); err != nil {
		return err
	}
	return verdict
}

// choose finds the tree, and in it the patches that the command line asks for.
func (m *mutantsCommand) choose(names []string) (*mutants.Suite, []*mutants.Patch, error) {
	wanted, err := regexp.Compile(m.pattern)
	if err != nil {
		return nil, nil, fmt.Errorf("--run: %w", err)
	}
	course, root, err := manifest.Find(".")
	if err != nil {
		return nil, nil, err
	}
	if course.Handout == nil {
		return nil, nil, errors.New("this is a students' repository, which has no patches; run this in the staff's")
	}
	m.Root = root
	labs, err := course.Select(names...)
	if err != nil {
		return nil, nil, err
	}
	suite, err := mutants.Load(os.DirFS(root))
	if err != nil {
		return nil, nil, err
	}
	patches := slices.DeleteFunc(slices.Clone(suite.Patches), func(p *mutants.Patch) bool {
		return !slices.Contains(manifest.Names(labs), p.Lab()) || !wanted.MatchString(p.ID()) || m.Hunt > 0 && !p.IsBug()
	})
	if len(patches) == 0 {
		return nil, nil, fmt.Errorf("none of the %d patches in %s is of those labs and matches --run %q", len(suite.Patches), mutants.Dir, m.pattern)
	}
	return suite, patches, nil
}
