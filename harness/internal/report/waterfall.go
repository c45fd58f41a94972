package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/judge/timeline"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// waterfall is a trace, arranged for drawing. page/types.js has the same types.
type waterfall struct {
	Lanes []lane `json:"lanes"`
	Marks []mark `json:"marks"`
	// Chain is the story, in order.
	Chain []link `json:"chain"`
	// Folds are the long stretches in which nothing new happens.
	Folds []fold `json:"folds"`
}

type lane struct {
	Name string `json:"name"`
	// Quiet lanes are the cluster's own doings, and are hidden at first.
	Quiet bool `json:"quiet,omitempty"`
	// Pods is how many rows it has, in the lane of a workload.
	Pods int `json:"pods,omitempty"`
}

// mark is a moment or a span, in seconds from the end of the setup.
type mark struct {
	Lane  int     `json:"lane"`
	From  float64 `json:"from"`
	To    float64 `json:"to"`
	Class string  `json:"class"`
	Text  string  `json:"text"`
	Seq   int64   `json:"seq"`
	// Reply is the Seq of a request's response.
	Reply int64 `json:"reply,omitempty"`
	// Row is that of its pod in a workload's lane, and Label is written on the mark.
	Row   int    `json:"row,omitempty"`
	Label string `json:"label,omitempty"`
}

type link struct {
	Mark int    `json:"mark"`
	Text string `json:"text"`
}

// The classes of request.
const (
	ok        = "ok"
	watch     = "watch"
	recovered = "recovered"
	unrelated = "unrelated"
	mattered  = "mattered"
)

// rest is the class of a point of rest.
const rest = "rest"

type drawing struct {
	waterfall
	plan   *plan.Plan
	roles  plan.Roles
	events []trace.Event
	zero   time.Duration
	lanes  map[string]int
	// bySeq finds the mark of an event, and open that of a fault or a run that has not ended.
	bySeq   map[int64]int
	open    map[string]int
	sequels *timeline.Sequels
	pods    pods
}

func draw(p *plan.Plan, events []trace.Event, t result.Trial) waterfall {
	d := &drawing{plan: p, roles: trace.Roles(p, events), events: events, zero: timeline.Zero(events), lanes: map[string]int{}, bySeq: map[int64]int{}, open: map[string]int{}}
	d.sequels = timeline.NewSequels(events)
	d.Marks = []mark{}
	d.Chain = []link{}
	for i := range p.Faults {
		d.lane(d.faultLane(i + 1))
	}
	p.EachProgram(func(_, name string, _ scenario.Program) { d.lane(name) })
	d.addWorkloadLanes()
	for _, e := range events {
		d.take(e)
		d.takePod(e)
	}
	d.classify(t.Verdict != result.Pass || len(t.Findings) > 0)
	d.tell(t)
	d.Folds = []fold{}
	if p.Skips() {
		d.Folds = d.findFolds()
	}
	return d.waterfall
}

const (
	stepsLane   = "steps and checks"
	objectsLane = "conditions, Events"
	changesLane = "changes"
)

func (d *drawing) faultLane(number int) string {
	if number < 1 || number > len(d.plan.Faults) {
		return "fault"
	}
	return fmt.Sprintf("fault %d: %s", number, d.plan.Faults[number-1])
}

func (d *drawing) lane(name string) int {
	_, known := d.lanes[name]
	if !known {
		d.lanes[name] = len(d.Lanes)
		d.Lanes = append(d.Lanes, lane{Name: name, Quiet: name == changesLane || d.isClusters(name)})
	}
	return d.lanes[name]
}

func (d *drawing) seconds(e trace.Event) float64 {
	return float64((e.At - d.zero).Microseconds()) / 1e6
}

func (d *drawing) last() float64 { return d.seconds(d.events[len(d.events)-1]) }

func (d *drawing) add(e trace.Event, lane, class, text string) *mark {
	d.bySeq[e.Seq] = len(d.Marks)
	d.Marks = append(d.Marks, mark{Lane: d.lane(lane), From: d.seconds(e), To: d.seconds(e), Class: class, Text: text, Seq: e.Seq})
	return &d.Marks[len(d.Marks)-1]
}

// span adds a mark that lasts until close, or the trial's end.
func (d *drawing) span(e trace.Event, lane, class, text string) {
	d.open[lane+" "+e.Pod] = len(d.Marks)
	d.add(e, lane, class, text).To = d.last()
}

func (d *drawing) close(e trace.Event, lane string) {
	i, begun := d.open[lane+" "+e.Pod]
	if begun {
		d.Marks[i].To = d.seconds(e)
	}
}

// isRest reports whether the event is the end of a step that waited for the programs to be at rest, and saw that.
func (d *drawing) isRest(e trace.Event) bool {
	step := d.plan.StepIndex(e.Step)
	return e.Type == trace.StepEnd && !e.Failed && !e.TimedOut && step >= 0 && plan.IsRest(d.plan.Steps[step])
}

func (d *drawing) take(e trace.Event) {
	switch e.Type {
	case trace.Request:
		d.add(e, e.Program, unrelated, e.Asked()+" -> no reply").To = d.last()
	case trace.Response:
		i, asked := d.bySeq[e.Request]
		if asked {
			m := &d.Marks[i]
			m.To = d.seconds(e)
			m.Reply = e.Seq
			m.Text = strings.TrimSpace(fmt.Sprintf("%s -> %d %s", e.Asked(), e.Code, e.Message))
			if e.Succeeded() {
				m.Class = map[bool]string{true: watch, false: ok}[e.Verb == "watch"]
			}
		}
	case trace.FaultBegin:
		d.span(e, d.faultLane(e.Fault), "fault", e.Message)
	case trace.FaultStep, trace.FaultEnd:
		if e.Type == trace.FaultEnd {
			d.close(e, d.faultLane(e.Fault))
		}
		if e.Message != "" {
			d.add(e, d.faultLane(e.Fault), "turn", e.Message)
		}
	case trace.Miss:
		d.add(e, d.faultLane(e.Fault), "miss", timeline.Describe(d.plan, e))
	case trace.Start:
		d.span(e, e.Program, "running", strings.TrimSuffix(e.Program+" starts in "+e.Pod, " in "))
	case trace.Exit:
		d.close(e, e.Program)
		d.add(e, e.Program, "exit", timeline.Describe(d.plan, e))
	case trace.Blocked, trace.Mount, trace.Wait, trace.Unanswered:
		d.add(e, e.Program, "turn", timeline.Describe(d.plan, e))
	case trace.Log:
		d.add(e, e.Program, "log", e.Message)
	case trace.StepBegin:
		d.add(e, stepsLane, "step", strings.TrimPrefix(e.Step+": "+e.Message, ": "))
	case trace.StepEnd:
		if e.Failed && e.Message != "" {
			d.add(e, stepsLane, "step", strings.TrimPrefix(e.Step+": "+e.Message, ": "))
		} else if d.isRest(e) {
			d.add(e, stepsLane, rest, "the programs are at rest: "+e.Step).Label = e.Step
		}
	case trace.End:
		d.add(e, stepsLane, "step", "the trial ends")
	case trace.Check:
		d.add(e, stepsLane, "check", e.Check+": "+cmp.Or(e.Message, "holds"))
	case trace.Conditions:
		text := e.Object.String() + ":"
		for _, c := range e.Conditions {
			text += strings.TrimRight(fmt.Sprintf(" %s=%s %s %s", c.Type, c.Status, c.Reason, c.Message), " ") + ";"
		}
		d.add(e, objectsLane, "condition", strings.TrimSuffix(text, ";"))
	case trace.KubeEvent:
		d.add(e, objectsLane, "event", "Event "+e.Message)
	case trace.Change:
		d.add(e, changesLane, "change", e.Asked())
	default:
	}
}
