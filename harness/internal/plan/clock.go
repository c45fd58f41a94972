package plan

import (
	"cmp"
	"time"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/base/faultkind"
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
	for _, f := range p.Faults {
		if faultkind.Of(f.Kind()).Ends == faultkind.AfterOverlap {
			return timeout + 3*faultkind.Overlap // the fault itself, and the default time to recover from it
		}
	}
	return timeout
}

// OnClock returns the plan on another clock. The default timeout goes with the clock.
func (p *Plan) OnClock(clock string) *Plan {
	return p.Derive(func(p *Plan) {
		omit(&p.Timeout, p.defaultTimeout())
		p.Clock = clock
		p.Timeout = cmp.Or(p.Timeout, p.defaultTimeout())
	})
}

// CannotSkip says what keeps the plan itself from the skipping clock, whatever the machine. It is "" if nothing does.
func (p *Plan) CannotSkip() string {
	why := ""
	if !p.Can(capability.Lightweight) {
		why = "the servers of the " + p.Cluster.Type + " cluster would not be on it"
	}
	p.EachProgram(func(_, name string, program scenario.Program) {
		if program.Run.Func != nil {
			why = name + " is a Go function, which keeps the time of the process that it is in"
		}
	})
	return why
}
