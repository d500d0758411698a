package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/raftlab/raftlab/internal/check"
	"github.com/raftlab/raftlab/internal/classwork"
	"github.com/raftlab/raftlab/internal/manifest"
	"github.com/raftlab/raftlab/sim/runner"
)

func newPackCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "pack [LAB...]",
		Short: "Write the archive to hand in",
		Long: `Pack writes your files for the named labs, or for all that you have begun, to a
zip. It first makes sure that the grader will accept them: they must keep its
rules, compile and pass go vet. It runs no tests; check does that.`,
		Example: "  go tool raftlab pack raft",
		RunE: func(cmd *cobra.Command, names []string) error {
			if !strings.EqualFold(path.Ext(out), ".zip") {
				return fmt.Errorf("--out names a file that ends in .zip, not %q", out)
			}
			course, root, err := manifest.Find(".")
			if err != nil {
				return err
			}
			labs, err := openLabs(cmd, course, root, names)
			if err != nil {
				return err
			}
			files, packed := classwork.Files{}, []string{}
			for _, lab := range labs {
				if rejection := lab.Rejection(); rejection != "" {
					cmd.PrintErrf("%s\n\nNothing was packed. Mend this, or name the labs to pack without it.\n", rejection)
					return ErrFailed
				}
				maps.Copy(files, lab.Solution.Files)
				packed = append(packed, lab.Name)
			}
			for _, file := range editedStaffFiles(os.DirFS(root)) {
				cmd.PrintErrf("%s is the staff's and has been changed. The grader uses its own copy, so your solution must work with that.\n", file)
			}
			if err := writeZip(out, files); err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Hand in %s. It holds %s:\n  %s\n", out, strings.Join(packed, ", "), strings.Join(files.Paths(), "\n  "))
			return err
		},
	}
	cmd.Flags().StringVarP(&out, "out", "o", "submission.zip", "write the archive to `FILE`")
	return cmd
}

// openLabs builds those of the named labs that have been begun.
func openLabs(cmd *cobra.Command, course *manifest.Manifest, root string, names []string) (labs []*check.Lab, err error) {
	specs, err := course.Select(names...)
	if err != nil {
		return nil, err
	}
	r, err := runner.New(cmd.Context(), root)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	r.Announce = func(notice string) { cmd.PrintErrln("raftlab:", notice) }
	for _, spec := range specs {
		lab, err := check.Open(cmd.Context(), r, course, spec, runner.BuildOptions{Replace: withoutOwnTests(root, spec)})
		if err != nil {
			return nil, err
		}
		if !lab.Untouched() {
			labs = append(labs, lab)
		} else if len(names) > 0 {
			return nil, fmt.Errorf("%s is still as it was handed out; is this the right lab and the right folder?", lab.Name)
		}
	}
	if len(labs) == 0 {
		return nil, errors.New("there is nothing to pack: every lab is still as it was handed out")
	}
	return labs, nil
}

// withoutOwnTests hides a student's tests, as the grader never sees them. A solution
// may lean on a helper in one.
func withoutOwnTests(root string, lab manifest.Lab) runner.Replacements {
	hidden := runner.Replacements{}
	tests, _ := fs.Glob(os.DirFS(root), path.Join(lab.Dir, "*_test.go")) // the pattern is well formed
	for _, test := range tests {
		if !lab.Supplies(test) {
			hidden[test] = nil
		}
	}
	return hidden
}

// editedStaffFiles returns the staff's source files that differ from the handout's.
func editedStaffFiles(tree fs.FS) (edited []string) {
	record, err := classwork.ReadRecord(tree)
	if err != nil {
		return nil // the staff's own tree
	}
	for _, file := range slices.Sorted(maps.Keys(record.Staff)) {
		if content, _ := fs.ReadFile(tree, file); path.Ext(file) == ".go" && classwork.Digest(content) != record.Staff[file] {
			edited = append(edited, file)
		}
	}
	return edited
}

func writeZip(name string, files classwork.Files) error {
	archive, err := files.Zip()
	if err != nil {
		return err
	}
	return os.WriteFile(name, archive, 0o666)
}
