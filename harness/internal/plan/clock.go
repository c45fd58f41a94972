package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/host/skip"
	"github.com/tardy/tardy/harness/scenario"
)

// Skips reports whether the plan's clock jumps over idle time.
func (p *Plan) Skips() bool { return p.Clock == scenario.SkipClock }

// RealLimit ends a trial on the skipping clock that does not idle enough, before scaling.
const RealLimit = 5 * time.Minute

func (p *Plan) defaultTimeout() time.Duration {
	if p.Skips() {
		return 3 * time.Hour
	}
	timeout := 2 * time.Minute
	if len(p.Images) > 0 {
		timeout = 5 * time.Minute // real operators' leases last a minute or two
	}
	timeout += RestLimit(p.RestAfter) - RestLimit(0) + time.Duration(len(p.Rests()))*RestLimit(p.RestAfter)
	if slices.ContainsFunc(p.Faults, func(f scenario.Fault) bool { return faultkind.Of(f.Kind()).Ends == faultkind.AfterOverlap }) {
		timeout += 3 * faultkind.Overlap // the fault itself, and the default time to recover from it
	}
	for _, i := range p.Tests() {
		timeout += cmp.Or(p.Steps[i].Timeout, TestTimeout)
	}
	var toNotice time.Duration
	for _, f := range p.Faults {
		toNotice = max(toNotice, faultkind.Of(f.Kind()).ToNotice)
	}
	return timeout + toNotice
}

const (
	// PatientRest is how long the first clean runs follow programs that keep running, to learn their longest pause.
	PatientRest = 2 * time.Minute
	// LeastRest is the time after which any other clean run is at rest, and so is a step that waits for that.
	LeastRest = 1500 * time.Millisecond
)

// RestLimit returns how long a trial waits for programs that never stay quiet for the time in restAfter.
func RestLimit(restAfter time.Duration) time.Duration {
	return min(max(10*restAfter, 15*time.Second), max(5*time.Minute, 2*restAfter))
}

// OnClock returns the plan on another clock.
func (p *Plan) OnClock(clock string) *Plan { return p.retimed(func(p *Plan) { p.Clock = clock }) }

// RestingAfter returns the plan with another restAfter.
func (p *Plan) RestingAfter(quiet time.Duration) *Plan {
	return p.retimed(func(p *Plan) { p.RestAfter = quiet })
}

// retimed is Derive for a change that the default timeout depends on.
func (p *Plan) retimed(change func(*Plan)) *Plan {
	return p.Derive(func(p *Plan) {
		omit(&p.Timeout, p.defaultTimeout())
		change(p)
		p.Timeout = cmp.Or(p.Timeout, p.defaultTimeout())
	})
}

// CheckClock refuses a plan that asks for the skipping clock and cannot have it.
func (p *Plan) CheckClock() error {
	if p.Skips() && p.cannotSkip() != "" {
		return p.Errorf("clock", "the clock cannot skip here: %s; use --clock real", p.cannotSkip())
	}
	return nil
}

// cannotSkip says what keeps the plan itself from the skipping clock, whatever the machine. It is "" if nothing does.
func (p *Plan) cannotSkip() string {
	why := ""
	if !p.Can(capability.ChildProcesses) {
		why = "the servers of the " + p.Cluster.Type + " cluster would not be on it"
	}
	p.EachProgram(func(_, name string, program scenario.Program) {
		if program.Run.Func != nil {
			why = name + " is a Go function, which keeps the time of the process that it is in"
		}
	})
	return why
}

// Affords reports whether trials can wait through that much idle time as a matter of course. On the skipping clock that
// costs next to nothing.
func (p *Plan) Affords(wait time.Duration) bool { return wait <= time.Minute || p.Skips() }

// SkippingIfPossible returns the plan on the skipping clock, unless it names a clock or cannot skip. It reports whether
// it made that choice.
func (p *Plan) SkippingIfPossible() (*Plan, bool) {
	if p.Clock != "" || p.cannotSkip() != "" || skip.Available() != nil {
		return p, false
	}
	return p.OnClock(scenario.SkipClock), true
}

// OnlySlow is the kubelet's longest back-off. A program that recovers sooner than that is slow, and not broken.
const OnlySlow = 5 * time.Minute
