package gradescope

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/raftlab/raftlab/internal/grade"
	"github.com/raftlab/raftlab/internal/grade/submission"
	"github.com/raftlab/raftlab/internal/sandbox"
)

const (
	// What is kept back from Gradescope's limits, to report with.
	spareTime     = 45 * time.Second
	spareMemoryMB = 160
)

// An Autograder works in Gradescope's layout, which is usually at /autograder.
type Autograder string

func (a Autograder) path(names ...string) string {
	return filepath.Join(append([]string{string(a)}, names...)...)
}

// Prepare compiles all that submissions share, into the image.
func (a Autograder) Prepare(ctx context.Context) error {
	return a.with(ctx, (*grade.Grader).WarmUp)
}

// Grade grades the submission. After a fault of the machine it leaves no results,
// which Gradescope shows as an error of the autograder and not as a zero.
func (a Autograder) Grade(ctx context.Context) error {
	file := a.path("results", "results.json")
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.RemoveAll(file)); err != nil {
		return err
	}
	return a.with(ctx, func(grader *grade.Grader) error {
		result, err := grader.Grade(ctx, submission.Single(a.path("submission")))
		if err != nil {
			return err
		}
		if result.Status == grade.MachineFault {
			return fmt.Errorf("a fault of the machine, not of the submission: %s", result.Reason)
		}
		text, err := json.MarshalIndent(resultsOf(result, grader.Kit.Course.Grading, grader.Secret != nil), "", "  ")
		if err != nil {
			return err
		}
		return os.WriteFile(file, text, 0o600)
	})
}

func (a Autograder) with(ctx context.Context, work func(*grade.Grader) error) error {
	options, err := a.options()
	if err != nil {
		return err
	}
	// The container may lack Landlock, and then these modes are what protects.
	for _, private := range []string{"source", "submission", "results", "submission_metadata.json"} {
		if err := os.Chmod(a.path(private), 0o700); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if options.Store, err = os.MkdirTemp("", "raftlab-store-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(options.Store) }()
	grader, err := grade.New(ctx, options)
	if err != nil {
		return err
	}
	defer grader.Close()
	log.Printf("sandbox: %+v", options.Isolation)
	return work(grader)
}

func (a Autograder) options() (options grade.Options, err error) {
	text, err := os.ReadFile(a.path("source", settingsFile))
	if err != nil {
		return options, err
	}
	var settings Settings
	if err := json.Unmarshal(text, &settings); err != nil || settings.Format != settingsFormat {
		return options, errors.Join(fmt.Errorf("%s must be JSON of format %d", settingsFile, settingsFormat), err)
	}
	options = grade.Options{
		Isolation: sandbox.Isolation{OtherUsers: os.Getuid() == 0, Landlock: sandbox.CheckLandlock() == nil},
		Limits:    sandbox.DefaultLimits,
		Deadline:  time.Now().Add(time.Duration(settings.Minutes)*time.Minute - spareTime),
		Notice:    func(text string) { log.Print(text) },
	}
	options.Limits.Memory = min(options.Limits.Memory, int64(settings.MemoryMB-spareMemoryMB)<<20)
	options.Secret, err = grade.ReadSecret(a.path("source", secretFile))
	if errors.Is(err, fs.ErrNotExist) {
		options.Secret = nil
	} else if err != nil {
		return options, err
	}
	options.Kit, err = grade.OpenKit(os.DirFS(a.path("source", courseDir)), settings.Assignment)
	return options, err
}
