// Package run takes plans to verdicts. Jobs wait in one queue for a worker, which is a process with a control plane of
// its own. The worker runs the trial in a folder, and has it judged.
package run

import (
	"time"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/preflight"
	"github.com/tardy/tardy/harness/internal/record/endstate"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial"
	"github.com/tardy/tardy/harness/internal/trial/program"
)

// Settings say where the trials of a run are carried out.
type Settings struct {
	KindImage, Context string
	// Keep leaves each trial's ${work} in its folder, and a kind cluster running.
	Keep bool
	// Debug names a program that waits for a debugger at each start.
	Debug string
}

// FollowLong is the FollowFor of a trial that somebody will read.
const FollowLong = time.Hour

// Job is a trial to run. It is plain data, of which a request carries the first three fields in forms of their own.
type Job struct {
	Plan   *plan.Plan        `cbor:"-"`
	Inputs *preflight.Inputs `cbor:"-"`
	// Baseline is what same-end compares with, and Usual how long things were out of order in the same clean runs.
	Baseline *endstate.Baseline `cbor:"-"`
	Usual    map[string]time.Duration
	// Purpose is empty for the trials of run and replay, which a worker process returns without their events.
	Purpose result.Purpose
	// RestAfter, unless 0, makes this a run that a baseline can be learned from, which waits for that much rest.
	RestAfter time.Duration
	// KnownSteps counts the first steps, at whose points of rest the plan's own restAfter is known to be enough.
	KnownSteps int
	// WithoutFaults is what the judges found in a run without faults, for a scenario with a knownFailure.
	WithoutFaults []result.Finding
	// Explored says that explore chose the faults, and Last that no trial will follow on this worker.
	Explored, Last bool
	// Strict makes findings of warnings.
	Strict bool
	// StaysUp is for tardy cluster, whose last step hands the cluster to the user until the job is interrupted.
	StaysUp bool
	// FollowFor is how long a trial on the skipping clock is watched after it has given up, to tell slow from never.
	FollowFor time.Duration
	// HoldsClock runs a plan for the real clock on a skipping one that never jumps, which spares it a control plane of
	// its own. It is for a plan that has run on the skipping clock before.
	HoldsClock bool
}

// Watcher follows a trial as it runs. The zero value follows nothing.
type Watcher struct {
	// OnEvent gets the events that timeline.Doing describes, and with Output the programs' lines. From a worker in this
	// process it gets all events.
	OnEvent func(trace.Event)
	Output  bool
	// OnFolder is told of the trial's folder before the trial begins.
	OnFolder func(path string)
	// OnFailure is called with a trial that has failed, which stays as it is until that returns. OnDebug is told of each
	// start that waits for a debugger. Both need a worker in this process.
	OnFailure func(*Done, trial.Scene) error
	OnDebug   func(program.Process)
}

// assignment is a job as a worker gets it: with its plan resolved, and an empty folder for the trial.
type assignment struct {
	Job      Job
	Settings Settings
	// Dir is the folder within the results, and Path as the processes can open it.
	Dir, Path string
}
