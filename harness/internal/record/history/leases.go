package history

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// usualRetry is how often a candidate asks for a Lease at client-go's usual settings.
const usualRetry = 2 * time.Second

// longestRetry is 2.2 times the longest retry period in common use, which is 26 s.
const longestRetry = time.Minute

// Leases follows a trace to learn which operators have to wait for a leader's lease, and for how long.
type Leases struct {
	// changes holds the latest change of each Lease.
	changes     map[object.ID]trace.Event
	candidates  map[candidacy]*candidate
	interrupted map[string]bool
	// takenAt is when a candidate last got a Lease that it had to wait for.
	takenAt time.Duration
}

type candidacy struct {
	program, pod string
	lease        object.ID
}

type candidate struct {
	// led says that it has written the Lease, and leads that it has done so since it last started.
	led, leads bool
	// waited says that it has found the Lease held by another, and waits that this is the last that it did.
	waited, waits bool
	// refused says that a request for it has failed while it did not lead, and isRefused that this was its last.
	refused, isRefused bool
	// lastAsked is 0 until it has asked in this run.
	lastAsked, longestPause time.Duration
}

// NewLeases returns Leases that have observed no event yet.
func NewLeases() *Leases {
	return &Leases{changes: map[object.ID]trace.Event{}, candidates: map[candidacy]*candidate{}, interrupted: map[string]bool{}}
}

// Observe takes the next event.
func (l *Leases) Observe(e trace.Event) {
	switch {
	case e.Type == trace.FaultBegin:
		l.interrupted[e.Program] = true
	case e.Type == trace.Exit:
		l.interrupted[e.Program] = true
		for key, c := range l.candidates {
			if key.program == e.Program && key.pod == e.Pod {
				c.leads = false
				c.waits = false
				c.lastAsked = 0
			}
		}
	case e.Object.Resource != object.Leases.Key():
	case e.Type == trace.Change:
		l.changes[e.Object] = e
	case e.Wrote():
		c := l.candidate(e)
		if c.waits || c.isRefused {
			l.takenAt = e.At
		}
		c.led = true
		c.leads = true
		c.waits = false
		c.asked(e.At)
	case e.Succeeded() && e.Verb == "get":
		c := l.candidate(e)
		c.waits = !c.leads && l.changes[e.Object].Holder != ""
		c.waited = c.waited || c.waits
		c.asked(e.At)
	case e.Type == trace.Response && !e.Succeeded() && e.Verb != "list" && e.Verb != "watch":
		c := l.candidate(e)
		c.asked(e.At)
		c.isRefused = !c.leads && (e.Code != http.StatusNotFound || e.Verb != "get")
		c.refused = c.refused || c.isRefused
	}
}

func (l *Leases) candidate(e trace.Event) *candidate {
	key := candidacy{e.Program, e.Pod, e.Object}
	if l.candidates[key] == nil {
		l.candidates[key] = &candidate{}
	}
	return l.candidates[key]
}

func (c *candidate) asked(at time.Duration) {
	if c.lastAsked > 0 {
		c.longestPause = max(c.longestPause, at-c.lastAsked)
	}
	c.lastAsked = at
	c.isRefused = false
}

// Allowance returns the longest that a correct program may have to wait to become the leader: until the Lease runs out,
// and then until it next asks, which client-go does after up to 2.2 times its retry period.
func (l *Leases) Allowance() time.Duration {
	var longest time.Duration
	for key, c := range l.candidates {
		if c.waited || c.led && l.interrupted[key.program] {
			length := l.changes[key.lease].Lease
			retry := max(usualRetry, min(c.longestPause, length))
			longest = max(longest, length+retry*22/10)
		}
		// One that was refused tries again after a retry period, whose length shows only when it does.
		if c.refused {
			longest = max(longest, c.longestPause*22/10)
		}
		if c.isRefused && c.longestPause < usualRetry {
			longest = max(longest, longestRetry)
		}
	}
	return longest
}

// Waiting says which Lease the program is waiting for, or is "".
func (l *Leases) Waiting(program string) string {
	var awaited []string
	for key, c := range l.candidates {
		if key.program == program && c.waits && !l.isLedBy(program, key.lease) {
			change := l.changes[key.lease]
			awaited = append(awaited, fmt.Sprintf("%s, which %s holds for %s at a time", key.lease, change.Holder, change.Lease))
		}
	}
	slices.Sort(awaited)
	return strings.Join(slices.Compact(awaited), " and ")
}

// isLedBy reports whether a replica of the program leads. The others then only stand by.
func (l *Leases) isLedBy(program string, lease object.ID) bool {
	for key, c := range l.candidates {
		if key.program == program && key.lease == lease && c.leads {
			return true
		}
	}
	return false
}

// IsAwaited reports whether a program is waiting for a Lease that none of the trial's programs leads.
func (l *Leases) IsAwaited() bool {
	led := map[object.ID]bool{}
	for key, c := range l.candidates {
		led[key.lease] = led[key.lease] || c.leads
	}
	for key, c := range l.candidates {
		if (c.waits || c.isRefused) && !led[key.lease] {
			return true
		}
	}
	return false
}

// Length returns how long the Lease lasts at a time, or 0 if it has not changed during the trial.
func (l *Leases) Length(lease object.ID) time.Duration { return l.changes[lease].Lease }
