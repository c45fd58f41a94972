package finish

import (
	"time"

	"github.com/tardy/tardy/harness/internal/record/trace"
)

// retries follows the failing requests of programs in pods, to learn when one that backs off will try again.
// Real operators back off for longer than any fixed allowance, and are not wrong to.
type retries map[attempt]*series

type attempt struct {
	instance
	asked string
}

// series is the failures of one request since it last succeeded.
type series struct {
	last, pause time.Duration
	// until is when its next try, and what follows from that, should be over. It is 0 unless the pauses grow.
	until time.Duration
}

// afterRetry is the time for the work that a successful try sets off.
const afterRetry = 5 * time.Second

// observe reports whether the reply has changed what is to be waited for.
func (r retries) observe(reply trace.Event) bool {
	key := attempt{instance{reply.Program, reply.Pod}, reply.Asked()}
	s := r[key]
	switch {
	case reply.Succeeded() && s != nil && s.until == 0:
		delete(r, key)
		return false
	case reply.Succeeded():
		return false
	case s == nil:
		r[key] = &series{last: reply.At}
		return false
	}
	pause := reply.At - s.last
	s.until = 0
	if pause > s.pause*5/4 {
		s.until = reply.At + pause*22/10 + afterRetry // a back-off doubles, with some jitter
	}
	s.last = reply.At
	s.pause = pause
	return true
}

func (r retries) until() time.Duration {
	var latest time.Duration
	for _, s := range r {
		latest = max(latest, s.until)
	}
	return latest
}
