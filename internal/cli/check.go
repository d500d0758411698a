package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/raftlab/raftlab/internal/check"
	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/sim/runner"
)

func newCheckCommand() *cobra.Command {
	options := check.Options{Plan: runner.DefaultPlan}
	cmd := &cobra.Command{
		Use:   "check [LAB...]",
		Short: "Run the labs in this tree and print the scorecard",
		Long: `Check runs the same scenarios and seeds as go test -race, on all cores, and
prints a scorecard by lab and part. It exits with 1 if a part fails or none passes.`,
		Example: "  go tool raftlab check\n  go tool raftlab check raft --seeds 100",
		RunE: func(cmd *cobra.Command, labs []string) error {
			if err := CheckSeeds(cmd, options.Plan.Seeds); err != nil {
				return err
			}
			course, root, err := manifest.Find(".")
			if err != nil {
				return err
			}
			options.Root, options.Course = root, course
			if options.Labs, err = course.Select(labs...); err != nil {
				return err
			}
			progress := newProgress(cmd.ErrOrStderr())
			card, err := check.Run(cmd.Context(), options, progress)
			progress.close()
			if err != nil {
				return err
			}
			if _, err := fmt.Fprint(cmd.OutOrStdout(), card); err != nil || card.OK() {
				return err
			}
			return ErrFailed
		},
	}
	cmd.Flags().BoolVar(&options.Race, "race", true, "use the race detector; --race=false needs no C compiler")
	cmd.Flags().IntVar(&options.Plan.Seeds, "seeds", 0, "run `N` seeds of each scenario in place of its default ones")
	return cmd
}
