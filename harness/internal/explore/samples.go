package explore

import (
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/run/load"
	"github.com/tardy/tardy/harness/internal/session"
)

// Samples is session.Samples for the scenario that Run and Cluster would take.
func Samples(options Options) []*plan.Plan {
	if session.ReadsPipe(options.Options) {
		return nil
	}
	s, err := options.written()
	if err != nil {
		return nil
	}
	// A cluster that stays up need not have a step, and a scenario without one is refused.
	s.Steps = append(s.Steps, idleStep("tardy-sample"))
	loading := session.Loading(options.Options)
	loading.IsPartial = true
	loaded, err := load.One(s, loading)
	if err != nil {
		return nil
	}
	return []*plan.Plan{loaded.Sample}
}
