package apply

import (
	"strings"

	"github.com/tardy/tardy/harness/internal/record/trace"
)

// Observe makes one of Tardy's own writes. If that fails because a webhook's pod is Ready and does not listen, it says so
// in the trace. Tardy tries such a write again, and would otherwise hide what a user's kubectl or helm runs into.
func (a *Applier) Observe(write func() error) error {
	a.listening.Do(func() {
		a.World.Trace.Listen(func(event trace.Event) {
			if event.Type == trace.Unanswered {
				a.unanswered.Store(&event)
			}
		})
	})
	before := a.unanswered.Load()
	failed := a.FailedCalls()
	err := write()
	if err != nil {
		a.OnRefusal(err.Error())
	}
	last := a.unanswered.Load()
	if err != nil && last != before && strings.Contains(err.Error(), "//"+last.Object.Name+"."+last.Object.Namespace+".svc") {
		a.World.Record(trace.Event{Type: trace.WebhookRefused, Program: last.Program, Pod: last.Pod, Object: last.Object})
	}
	if err != nil && a.FailedCalls() > failed {
		return skippedWebhookError{err}
	}
	return err
}

// skippedWebhookError is a refusal during which a webhook could not be called. If that one's failures are ignored, another
// may have denied the object only for want of what it adds, so the denial is not final.
type skippedWebhookError struct{ error }

func (e skippedWebhookError) Unwrap() error { return e.error }
