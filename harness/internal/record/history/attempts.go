package history

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// attempt is one request of one program, however often it is made.
type attempt struct{ program, asked string }

// attempts is how that has gone.
type attempts struct {
	// succeeded is the Seq of the last reply that did.
	succeeded int64
	// failed is when it last failed, and pause how long that was after the failure before. Both are 0 after a success.
	failed, pause time.Duration
	// steady counts the pauses in a row that were about as long as the one before.
	steady int
	// retryUntil is when the next try of a pod that backs off, and what follows from that, should be over.
	retryUntil time.Duration
}

// afterRetry is the time for the work that a successful try sets off.
const afterRetry = 5 * time.Second

func (h *History) observeAttempt(e *trace.Event) {
	if e.Type != trace.Response || e.Object.Resource == object.Events.Key() {
		return
	}
	key := attempt{e.Program, e.Asked()}
	a := cmp.Or(h.attempts[key], &attempts{})
	h.attempts[key] = a
	switch {
	case e.Succeeded():
		*a = attempts{succeeded: e.Seq, retryUntil: a.retryUntil}
	case a.failed == 0:
		a.failed = max(e.At, 1)
	default:
		a.failAgain(e)
	}
}

func (a *attempts) failAgain(reply *trace.Event) {
	pause := reply.At - a.failed
	grows := pause > a.pause*5/4
	a.retryUntil = 0
	a.steady++
	if grows {
		a.steady = 0
	}
	if grows && reply.Pod != "" {
		a.retryUntil = reply.At + pause*22/10 + afterRetry // a back-off doubles, with some jitter
	}
	a.failed = reply.At
	a.pause = pause
}

// SucceededAfter reports whether the same program's same request succeeded after a Seq.
func (h *History) SucceededAfter(request *trace.Event, seq int64) bool {
	a := h.attempts[attempt{request.Program, request.Asked()}]
	return a != nil && a.succeeded > seq
}

// RetryUntil returns when each program in a pod that backs off should have made its next try. Real operators back off
// for longer than any fixed allowance, and are not wrong to.
func (h *History) RetryUntil() time.Duration {
	var latest time.Duration
	for _, a := range h.attempts {
		latest = max(latest, a.retryUntil)
	}
	return latest
}

// steadyTries is enough to tell a fixed period from the jitter of a back-off that still grows.
const steadyTries = 5

// FutileRetry describes a request that an operator is still repeating, with a steady period and in vain. It is "" if
// there is none.
func (h *History) FutileRetry(now time.Duration) string {
	var found []string
	for key, a := range h.attempts {
		if a.steady >= steadyTries && now-a.failed <= 2*a.pause && h.IsLongRunning(key.program) {
			found = append(found, fmt.Sprintf("%s repeats %s every %s", key.program, key.asked, a.pause.Round(100*time.Millisecond)))
		}
	}
	if len(found) == 0 {
		return ""
	}
	return slices.Min(found)
}
