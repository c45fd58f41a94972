package harness

import (
	"context"

	"github.com/tardy/tardy/harness/internal/explore"
	"github.com/tardy/tardy/harness/internal/machine"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/session"
)

// Invocation is one call of the tardy command: its Args, its streams, and its choice of Container.
type Invocation = machine.Invocation

// The choices of Container.
const (
	ContainerAuto   = machine.Auto
	ContainerAlways = machine.Always
	ContainerNever  = machine.Never
)

// Subject is what an invocation is about, as far as that decides where it runs.
type Subject struct{ plans func() []*plan.Plan }

// Scenarios is the subject of Run and Validate.
func Scenarios(options Options) Subject {
	return Subject{func() []*plan.Plan { return session.Samples(options) }}
}

// SavedTrial is the subject of Replay and Shrink.
func SavedTrial(dir string, options Options) Subject {
	return Subject{func() []*plan.Plan { return session.SavedSamples(dir, options) }}
}

// Explored is the subject of Explore and Cluster.
func Explored(options ExploreOptions) Subject {
	return Subject{func() []*plan.Plan { return explore.Samples(options) }}
}

// Delegate is for the tardy command alone. If this machine cannot carry out the invocation, or if that asks for a container,
// it has Tardy's Linux build carry it out in one, and returns its exit status.
func Delegate(ctx context.Context, call Invocation, subject Subject) (status int, isDone bool, err error) {
	return machine.Delegate(ctx, call, subject.plans)
}
