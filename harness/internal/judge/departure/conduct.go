package departure

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/judge/timeline"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/names"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// act is a request with what came of it, or another event of a program's, in words that are the same in every run.
type act struct {
	*trace.Event
	// name is the request without its reply, such as "get configmaps/demo/ca", and target its object.
	name   string
	target object.ID
	// code is the reply's, or 0 if there was none.
	code int
	// stored says that it changed something in the cluster, even if the reply was lost.
	stored bool
	// miss is set if the request ran into a fault.
	miss *trace.Event
}

func (a *act) isRequest() bool { return a.Type == trace.Request }

func (a *act) failed() bool {
	return a.isRequest() && (a.code == 0 || a.code >= http.StatusBadRequest)
}

// key is the same for acts that are alike, and that had the same effect.
func (a *act) key() string {
	switch {
	case !a.isRequest() || a.stored || a.Reads() && !a.failed():
		return a.name
	case a.code == 0:
		return a.name + " -> no reply"
	case a.failed():
		return fmt.Sprint(a.name, " -> ", a.code)
	}
	return a.name + " -> no change"
}

// text says what a fault made of the request, which its code may not show.
func (a *act) text() string {
	if a.miss != nil {
		_, outcome, _ := strings.Cut(a.miss.Message, " -> ")
		return strings.TrimSuffix(a.name+" -> "+mention.Shorten(outcome, longestLine/2), " -> ")
	}
	return a.key()
}

// conduct is what one program did in one run.
type conduct struct {
	events []trace.Event
	zero   time.Duration
	names  *names.Table
	acts   []*act
	// from is the Seq of the last turn of a step before any fault was met. Both runs are at the same point there.
	from int64
}

func conductOf(p *plan.Plan, events []trace.Event, program string, madeUp []string) *conduct {
	c := &conduct{events: events, zero: timeline.Zero(events), names: names.New(madeUp)}
	for i := range events {
		c.names.Observe(&events[i])
	}
	altered := altering(events)
	requests := map[int64]*act{}
	for i := range events {
		e := &events[i]
		request := requests[e.Request]
		switch {
		case e.Program != program:
		case e.Type == trace.Request:
			requests[e.Seq] = &act{Event: e, target: e.Object}
			c.acts = append(c.acts, requests[e.Seq])
		case e.Type == trace.Commit && request != nil:
			request.target = e.Object // with the name that the server has given it
			request.stored = e.Verb == "create" || !e.Wrote() || altered[request.Seq]
		case e.Type == trace.Response && request != nil:
			request.code = e.Code
		case e.Type == trace.Miss && request != nil && (e.Verb != "watch" || request.code == 0):
			request.miss = e
		case e.Type == trace.Start:
			c.acts = append(c.acts, &act{Event: e, name: "starts"})
		case slices.Contains([]trace.Type{trace.Miss, trace.Exit, trace.Mount, trace.Unanswered, trace.Blocked}, e.Type):
			c.acts = append(c.acts, &act{Event: e, name: c.names.Text(strings.TrimLeft(strings.TrimPrefix(timeline.Describe(p, *e), program), ": "))})
		}
	}
	for _, a := range requests {
		a.target = c.names.ID(a.target)
		a.name = trace.Event{Verb: a.Verb, Object: a.target, Subresource: a.Subresource, Path: a.Path}.Asked()
	}
	c.dropNoise()
	return c
}

// altering returns the Seq of each write request that a change of its object followed, before anybody wrote to that again.
// The server accepts a write that alters nothing as it does any other.
func altering(events []trace.Event) map[int64]bool {
	const longestLag = time.Second
	altered := map[int64]bool{}
	answered := map[int64]time.Duration{}
	latest := map[object.ID]*trace.Event{}
	for i := range events {
		e := &events[i]
		write := latest[e.Object]
		switch {
		case e.Type == trace.Request && !e.Reads():
			latest[e.Object] = e
		case write == nil:
		case e.Type == trace.Commit && e.Request != write.Seq:
			altered[e.Request] = true // two writes were on their way at once, so either may have made the change
		case e.Type == trace.Response && e.Request == write.Seq:
			answered[write.Seq] = e.At
		case e.Type == trace.Change && e.Verb != "create" && !e.Heartbeat && e.At-cmp.Or(answered[write.Seq], e.At) < longestLag:
			altered[write.Seq] = true
		}
	}
	return altered
}

// dropNoise leaves out what any program does at times of its own choosing, unless a fault was in its way: discovery,
// Leases and Events, requests that the trial's end cut off, and conflicts that it got over.
func (c *conduct) dropNoise() {
	gotThrough := map[string]int64{}
	for _, a := range c.acts {
		if !a.failed() {
			gotThrough[a.name] = a.Seq
		}
	}
	// Older leader election keeps its lock in a ConfigMap too, of the same name as the Lease.
	locks := map[object.ID]bool{}
	for _, a := range c.acts {
		if a.target.Resource == object.Leases.Key() {
			locks[object.ConfigMaps.ID(a.target.Namespace, a.target.Name)] = true
		}
	}
	end := c.events[len(c.events)-1].At
	c.acts = slices.DeleteFunc(c.acts, func(a *act) bool {
		isRoutine := object.IsRoutine(a.target.Resource) || locks[a.target] || a.target.Resource == "" && !a.failed()
		isOvercome := a.code == http.StatusConflict && gotThrough[a.name] > a.Seq
		isCutOff := a.code == 0 && !a.stored && end-a.At < time.Second
		return a.isRequest() && a.miss == nil && (isRoutine || isOvercome || isCutOff)
	})
}

// stopWith cuts a clean run off at the first step that the failing trial did not get to.
func (c *conduct) stopWith(failing []trace.Event) *conduct {
	begun := map[string]bool{}
	for i := range failing {
		begun[failing[i].Step] = true
	}
	end := slices.IndexFunc(c.events, func(e trace.Event) bool { return e.Type == trace.StepBegin && !begun[e.Step] })
	if end >= 0 {
		c.events = c.events[:end]
		c.acts = slices.DeleteFunc(c.acts, func(a *act) bool { return a.Seq > int64(end) })
	}
	return c
}

// first returns the first act from a Seq on that passes the test, or nil.
func (c *conduct) first(from int64, passes func(*act) bool) *act {
	for _, a := range c.acts {
		if a.Seq >= from && passes(a) {
			return a
		}
	}
	return nil
}

// last returns the last act before a Seq that passes the test, or nil.
func (c *conduct) last(before int64, passes func(*act) bool) *act {
	for _, a := range slices.Backward(c.acts) {
		if a.Seq < before && passes(a) {
			return a
		}
	}
	return nil
}

func isStored(a *act) bool { return a.stored }

// shown returns an event of this run as a result has it.
func (c *conduct) shown(e *trace.Event, text string) result.Act {
	return result.Act{Seq: e.Seq, AtMs: max(0, e.At-c.zero).Milliseconds(), Text: text}
}
