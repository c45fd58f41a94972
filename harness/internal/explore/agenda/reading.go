package agenda

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// Evidence is how the programs met one fault. It decides which other lengths of that fault are worth a trial.
type Evidence struct {
	// Manner describes the requests that ran into it, so that two faults which a program meets with the same code have
	// the same. It is empty if the fault never fired.
	Manner string `json:"manner,omitempty"`
	// Waits says that a program ran into it, and kept running for as long as it lasted.
	Waits bool `json:"waits,omitempty"`
	// Steady says that the wait does not grow with the fault: the program retried at a steady period, or acted at once when it ended.
	Steady bool `json:"steady,omitempty"`
}

// Reading is what a trace shows of one of its plan's faults.
type Reading struct {
	Evidence
	// FirstHit is the Seq at which it fired, or 0.
	FirstHit int64
	// Recovered says that the programs which it hit were seen to get over it.
	Recovered bool
	// Rivals holds the indices of the other faults that may have hidden or mended what it did.
	Rivals []int
}

const never = math.MaxInt64

// setback is what one fault did to one program, from its first hit until the program got over it.
type setback struct {
	fault    *history.Fault
	hits     []*trace.Event
	from, to int64
	// rested is the end of the first point of rest after it, at which the trial was compared with the clean runs.
	rested int64
	// inLibrary says that only informers, discovery and the recorder of Events ran into it, which retry each thing by itself.
	inLibrary bool
}

type reader struct {
	*history.History
	events []trace.Event
	// codes holds the status of each request's reply.
	codes map[int64]int
}

// Read returns a reading for each of the plan's faults.
func Read(p *plan.Plan, events []trace.Event) []Reading {
	r := reader{History: history.Of(p, events), events: events, codes: map[int64]int{}}
	for _, e := range events {
		if e.Type == trace.Response {
			r.codes[e.Request] = e.Code
		}
	}
	readings := make([]Reading, len(r.Faults))
	setbacks := make([]map[string]setback, len(r.Faults))
	for i, f := range r.Faults {
		setbacks[i] = r.setbacksOf(f)
		readings[i] = r.reading(f, setbacks[i])
	}
	for i := range setbacks {
		for j := range setbacks {
			for program, own := range setbacks[i] {
				other, isShared := setbacks[j][program]
				if i != j && isShared && r.mayMask(other, own) && !slices.Contains(readings[i].Rivals, j) {
					readings[i].Rivals = append(readings[i].Rivals, j)
				}
			}
		}
	}
	return readings
}

func (r reader) setbacksOf(f *history.Fault) map[string]setback {
	all := map[string]setback{}
	for _, hit := range f.Hits {
		_, isKnown := all[hit.Program]
		if isKnown {
			continue
		}
		s := setback{fault: f, hits: f.HitsBy(hit.Program, never), from: hit.Seq}
		s.inLibrary = !slices.ContainsFunc(s.hits, func(hit *trace.Event) bool { return !r.isLibrarys(hit) })
		s.rested = r.next(f.EndSeq(), r.EndsRest)
		s.to = min(s.rested, r.recovery(s))
		all[hit.Program] = s
	}
	return all
}

// next returns the Seq of the first such event after another, or never.
func (r reader) next(after int64, matches func(*trace.Event) bool) int64 {
	e := r.first(after, matches)
	if e == nil {
		return never
	}
	return e.Seq
}

func (r reader) first(after int64, matches func(*trace.Event) bool) *trace.Event {
	from := sort.Search(len(r.events), func(i int) bool { return r.events[i].Seq > after })
	for i := from; i < len(r.events); i++ {
		if matches(&r.events[i]) {
			return &r.events[i]
		}
	}
	return nil
}

func (r reader) isRefused(hit *trace.Event) bool {
	return r.codes[hit.Request] >= http.StatusBadRequest
}

func (r reader) isLibrarys(hit *trace.Event) bool {
	isDiscovery := hit.Path != "" && hit.Object.Resource == ""
	return isDiscovery || isEvent(hit) || (hit.Verb == "list" || hit.Verb == "watch") && r.isRefused(hit)
}

func isEvent(hit *trace.Event) bool {
	return strings.Split(hit.Object.Resource, ".")[0] == object.Events.Plural && !hit.Reads()
}

func storesFor(program string) func(*trace.Event) bool {
	return func(e *trace.Event) bool {
		return e.Type == trace.Commit && e.Program == program && !object.IsRoutine(e.Object.Resource)
	}
}

// recovery returns when the program had got all that it was refused. If it was refused nothing, that is its next write.
func (r reader) recovery(s setback) int64 {
	refused := slices.DeleteFunc(slices.Clone(s.hits), func(hit *trace.Event) bool {
		return !r.isRefused(hit) || isEvent(hit)
	})
	if len(refused) == 0 {
		return r.next(s.hits[len(s.hits)-1].Seq, func(e *trace.Event) bool {
			// A reply is lost in an instant, although the end of that fault reaches the trace a moment later.
			return storesFor(s.hits[0].Program)(e) && (e.Seq > s.fault.EndSeq() || s.fault.Traits.Family == faultkind.Failure)
		})
	}
	i := sort.Search(len(r.events), func(i int) bool {
		return !slices.ContainsFunc(refused, func(hit *trace.Event) bool { return !r.Got(hit, r.events[i].Seq+1) })
	})
	if i == len(r.events) {
		return never
	}
	return r.events[i].Seq
}

// mayMask reports whether another fault acted on the program while that was dealing with its own, or was followed by a
// restart. Either can set off work that mends what the program had dropped.
func (r reader) mayMask(other, own setback) bool {
	if own.fault.Traits.Family == faultkind.Restart {
		return false // what one restart does not mend, the next does not either
	}
	exit := r.next(max(own.from, other.from), func(e *trace.Event) bool { return e.Type == trace.Exit && e.Program == own.hits[0].Program })
	if exit < own.rested {
		return true
	}
	if own.inLibrary && other.inLibrary {
		// Of two bindings that grant the same, each alone would be missed only later, by another request.
		return slices.ContainsFunc(own.hits, func(hit *trace.Event) bool {
			return r.isRefused(hit) && slices.ContainsFunc(other.hits, func(shared *trace.Event) bool { return shared.Request == hit.Request })
		})
	}
	isWithin := func(seq int64) bool { return seq > own.from && seq < own.to }
	wasOn := other.from < own.from && other.fault.EndSeq() > own.from && other.fault.Traits.Family != faultkind.Failure
	return wasOn || isWithin(other.to) || slices.ContainsFunc(other.hits, func(hit *trace.Event) bool { return isWithin(hit.Seq) })
}

func (r reader) reading(f *history.Fault, setbacks map[string]setback) Reading {
	if len(f.Hits) == 0 {
		return Reading{}
	}
	reading := Reading{FirstHit: f.Hits[0].Seq, Recovered: true, Evidence: Evidence{Manner: r.manner(f), Steady: true}}
	for program, s := range setbacks {
		reading.Recovered = reading.Recovered && s.to != never
		exit := r.next(s.from, func(e *trace.Event) bool { return e.Type == trace.Exit && e.Program == program })
		if r.Roles.Counts(program, "") && s.hits[0].Request != 0 && exit >= f.EndSeq() {
			reading.Waits = true
			reading.Steady = reading.Steady && r.isSteady(s)
		}
	}
	return reading
}

// manner leaves out which resource an informer was for, and any name but one that a program asked for.
func (r reader) manner(f *history.Fault) string {
	var ways []string
	for _, hit := range f.Hits {
		id, verb := r.Names.ID(hit.Object), hit.Verb
		switch {
		case isEvent(hit):
			id = object.ID{Resource: object.Events.Plural}
		case r.isLibrarys(hit):
			id, verb = object.ID{}, "list"
		case hit.Verb != "get" || object.IsRoutine(id.Resource):
			id = object.ID{Resource: id.Resource}
		}
		ways = append(ways, strings.Join(strings.Fields(fmt.Sprintln(hit.Program, verb, id, r.codes[hit.Request])), " "))
	}
	slices.Sort(ways)
	return strings.Join(slices.Compact(ways), ", ")
}

const (
	// A back-off that doubles has a last pause of at least a quarter of the fault, and a steady one has many short ones.
	steadyPauses = 8
	// atOnce is soon enough for a program to have been woken by the fault's end, and not by a timer.
	atOnce = 5 * time.Second
)

func (r reader) isSteady(s setback) bool {
	end := s.fault.End
	if end == nil {
		return false
	}
	longest := max(0, end.At-s.hits[len(s.hits)-1].At)
	for i, hit := range s.hits[1:] {
		longest = max(longest, hit.At-s.hits[i].At)
	}
	write := r.first(end.Seq, storesFor(s.hits[0].Program))
	return longest*steadyPauses <= end.At-s.hits[0].At || write == nil || write.At-end.At <= atOnce
}
