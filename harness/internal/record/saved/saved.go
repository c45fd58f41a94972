// Package saved reads the folder that a trial left behind.
package saved

import (
	"errors"
	"io/fs"
	"path/filepath"
	"syscall"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// Trial is the plan and the trace of a trial.
type Trial struct {
	Plan   *plan.Plan
	Events []trace.Event
}

// Read reads a trial's folder. It needs none of the files that the plan names.
func Read(dir string) (Trial, error) {
	p, planErr := plan.Read(filepath.Join(dir, plan.FileName), 0)
	events, err := trace.Read(filepath.Join(dir, trace.FileName))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Trial{}, input.Position{File: dir}.Errorf("this is not a trial's folder, which has %s and %s", plan.FileName, trace.FileName)
	case errors.Is(err, syscall.ENOTDIR):
		return Trial{}, input.Position{File: dir}.Errorf("this is a file; give a trial's folder, or run a scenario with tardy run")
	case err != nil:
		return Trial{}, input.Errorf("%v", err)
	case planErr != nil:
		return Trial{}, planErr
	}
	p.Seed = events[0].Seed
	return Trial{Plan: p, Events: events}, nil
}
