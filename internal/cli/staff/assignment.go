package staff

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/raftlab/raftlab/internal/grade"
	"github.com/raftlab/raftlab/internal/handout"
)

const secretName = "course-secret"

// assignmentFlags say what is graded, here or on Gradescope.
type assignmentFlags struct {
	grade.Assignment
	secretFile string
	public     bool
}

func (a *assignmentFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&a.Labs, "lab", nil, "grade these `labs` (default: all)")
	flags.StringSliceVar(&a.Parts, "part", nil, "grade only these `parts`, such as TestElection")
	flags.BoolVar(&a.Optional, "optional", false, "grade the optional parts too, and count their points in the total")
	flags.StringSliceVar(&a.References, "reference", nil, "build on the reference solutions to these `labs`, in place of the student's")
	flags.StringVar(&a.secretFile, "secret", "", "derive the hidden seeds from `FILE` (default: one that is made for you)")
	flags.BoolVar(&a.public, "public", false, "use no hidden seeds, as for a practice round")
	cmd.MarkFlagsMutuallyExclusive("secret", "public")
	cmd.MarkFlagsMutuallyExclusive("part", "optional")
}

// withKit calls use with a fresh handout, and the kit that it makes.
func (a *assignmentFlags) withKit(ctx context.Context, course *handout.Course, use func(fs.FS, *grade.Kit) error) error {
	dir, err := os.MkdirTemp("", "raftlab-handout-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if _, err := course.Write(ctx, dir, handout.Options{}); err != nil {
		return err
	}
	if len(a.References) > 0 { // released second, they leave the skeletons in place
		if _, err := course.Write(ctx, dir, handout.Options{References: a.References}); err != nil {
			return err
		}
	}
	kit, err := grade.OpenKit(os.DirFS(dir), a.Assignment)
	if err != nil {
		return err
	}
	return use(os.DirFS(dir), kit)
}

// secret returns nil for a grading in public. By default it is the user's own,
// outside any repository; a user with no home gets one in the folder fallback.
func (a *assignmentFlags) secret(cmd *cobra.Command, fallback string) (grade.Secret, error) {
	if a.public {
		return nil, nil
	}
	made := false
	if a.secretFile == "" {
		config, err := os.UserConfigDir()
		if a.secretFile = filepath.Join(config, "raftlab", secretName); err == nil {
			made, err = grade.MakeSecret(a.secretFile)
		}
		if err != nil {
			a.secretFile = filepath.Join(fallback, secretName)
			if made, err = grade.MakeSecret(a.secretFile); err != nil {
				return nil, fmt.Errorf("making the course secret: %w", err)
			}
		}
	}
	secret, err := grade.ReadSecret(a.secretFile)
	if err != nil {
		return nil, fmt.Errorf("the course secret: %w", err)
	}
	if made {
		cmd.PrintErrln("Made a course secret. Keep it from students, and give other graders a copy for --secret: the same secret gives the same grades.")
	}
	cmd.PrintErrf("Hidden seeds derive from the secret in %s (fingerprint %s).\n", a.secretFile, secret.Fingerprint())
	return secret, nil
}
