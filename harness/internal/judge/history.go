package judge

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// history is a trace, arranged for the judges.
type history struct {
	plan   *plan.Plan
	events []trace.Event
	faults []*faultHistory
	runs   []run
	// explored lets gates be excused. What an excused gate left undone is not held against anyone.
	explored, excusedGate bool
}

type faultHistory struct {
	spec       scenario.Fault
	begin, end *trace.Event
	// hits are its misses, and the times that it was carried out.
	hits []*trace.Event
}

// run is a program from one start to its exit, which is nil if the trial ended first.
type run struct{ start, exit *trace.Event }

func read(p *plan.Plan, events []trace.Event) *history {
	h := &history{plan: p, events: events}
	for _, spec := range p.Faults {
		h.faults = append(h.faults, &faultHistory{spec: spec})
	}
	running := map[string]int{}
	for i := range events {
		event, f := &events[i], &faultHistory{}
		if event.Fault > 0 && event.Fault <= len(h.faults) {
			f = h.faults[event.Fault-1]
		}
		switch event.Type {
		case trace.FaultBegin:
			f.begin = event
		case trace.FaultEnd:
			f.end = event
		case trace.Miss, trace.FaultFired:
			f.hits = append(f.hits, event)
		case trace.Start:
			running[event.Program], h.runs = len(h.runs), append(h.runs, run{start: event})
		case trace.Exit:
			if index, started := running[event.Program]; started {
				h.runs[index].exit = event
			}
		default:
		}
	}
	return h
}

func (h *history) end() *trace.Event { return &h.events[len(h.events)-1] }

func (h *history) of(kind trace.Type) iter.Seq[*trace.Event] {
	return func(yield func(*trace.Event) bool) {
		for i := range h.events {
			if h.events[i].Type == kind && !yield(&h.events[i]) {
				return
			}
		}
	}
}

// between returns the events after one Seq and before another.
func (h *history) between(after, before int64) []trace.Event {
	index := func(seq int64) int {
		i, _ := slices.BinarySearchFunc(h.events, seq, func(e trace.Event, seq int64) int { return int(e.Seq - seq) })
		return i
	}
	return h.events[index(after+1):max(index(after+1), index(before))]
}

// onDuring reports whether the fault was on at some time from one Seq to another.
func (f *faultHistory) onDuring(from, to int64) bool {
	return f.begin != nil && f.begin.Seq <= to && f.endSeq() >= from
}

func (f *faultHistory) endSeq() int64 {
	if f.end == nil {
		return math.MaxInt64
	}
	return f.end.Seq
}

func (h *history) lastingAt(seq int64) bool {
	return slices.ContainsFunc(h.faults, func(f *faultHistory) bool { return f.spec.Lasting() && f.onDuring(seq, seq) })
}

// gate is a gate's last run, which is the one that counts.
type gate struct {
	run
	step scenario.Step
	path string
}

func (h *history) gates() []gate {
	var gates []gate
	for end := range h.of(trace.StepEnd) {
		i := slices.IndexFunc(h.plan.Steps, func(step scenario.Step) bool { return step.IsGate() && step.Name == end.Program })
		if i < 0 || end.Message != "" {
			continue
		}
		for _, r := range slices.Backward(h.runs) {
			if r.start.Program == end.Program && r.exit != nil {
				gates = append(gates, gate{r, h.plan.Steps[i], plan.Index("steps", i)})
				break
			}
		}
	}
	return gates
}

// exited puts an exit in words, with the last thing that the program said.
func exited(exit *trace.Event) string {
	how := fmt.Sprintf("%s exited %d", exit.Program, exit.Code)
	if exit.Signal != "" {
		how = exit.Program + " was ended by " + exit.Signal
	}
	if len(exit.Output) == 0 {
		return how + " without a word"
	}
	return how + " with " + quote(exit.Output[len(exit.Output)-1])
}

const maxQuote = 240

func quote(text string) string {
	if runes := []rune(strings.TrimSpace(text)); len(runes) > maxQuote {
		text = string(runes[:maxQuote/2]) + " ... " + string(runes[len(runes)-maxQuote/2:])
	}
	return `"` + strings.TrimSpace(text) + `"`
}

func times(count int) string {
	if count == 1 {
		return "once"
	}
	return fmt.Sprintf("%d times", count)
}
