package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/raftlab/raftlab/internal/classwork"
)

// NewUseReferenceCommand returns a subcommand that only students need.
func NewUseReferenceCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "use-reference LAB",
		Short: "Go on with the staff's solution to a lab, once they have released it",
		Long: `Use-reference moves your files for LAB into its subfolder _mine, which Go passes
over, and copies the staff's solution in. Later labs then build on that.`,
		Example: "  go tool raftlab use-reference raft",
		Args:    Exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			lab, dir, err := findLab(args[0])
			if err != nil {
				return err
			}
			root, err := os.OpenRoot(dir)
			if err != nil {
				return err
			}
			defer func() { _ = root.Close() }()

			aside, err := classwork.UseReference(root, lab)
			if err != nil {
				return err
			}
			done := lab.Dir + " holds the reference solution."
			if aside != "" {
				done += " Your files are in " + aside + "."
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), done)
			return err
		},
	}
}
