package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/judge/timeline"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// classify tells the errors apart. One was recovered from if its program later got what it wanted. One mattered if a
// fault caused it, it was not recovered from, and the trial went wrong.
func (d *drawing) classify(wentWrong bool) {
	missed := map[int64]bool{}
	for _, e := range d.events {
		if e.Type == trace.Miss {
			missed[e.Request] = true
		}
	}
	for _, e := range d.events {
		i, drawn := d.bySeq[e.Request]
		switch {
		case e.Type != trace.Response || e.Succeeded() || !drawn:
		case d.isClusters(e.Program):
		case d.sequels.Recovered(e):
			d.Marks[i].Class = recovered
		case missed[e.Request] && wentWrong:
			d.Marks[i].Class = mattered
		}
	}
}

// isClusters reports whether the program is one of the cluster's own controllers. Those always try again, and under a
// generated name the trace cannot tell which request is the retry.
func (d *drawing) isClusters(program string) bool {
	return !d.roles.Counts(program, "") && !d.plan.Names(program)
}

const maxExitsTold = 4

// tell makes the chain: the steps, each fault, who ran into it, its end, and what the program did then.
func (d *drawing) tell(t result.Trial) {
	var exited []string
	refused := map[string]bool{}
	for i, e := range d.events {
		switch {
		case e.Type == trace.FaultBegin:
			d.point(e.Seq, e.Message)
			d.tellMiss(e)
		case e.Type == trace.FaultStep || e.Type == trace.FaultEnd:
			d.point(e.Seq, e.Message)
			d.tellSilence(i)
		case e.Type == trace.Unanswered && !refused[e.Program]:
			refused[e.Program] = true
			d.retell(e)
		case d.isRest(e), e.Type == trace.StepEnd && e.Failed && e.Message != "":
			d.retell(e)
		case e.Type == trace.StepBegin:
			d.point(e.Seq, timeline.Describe(d.plan, e))
		case e.Type == trace.Exit && len(exited) < maxExitsTold && (e.Code != 0 || d.roles.IsOperator(e.Program) || len(t.Findings) > 0 && e.Pod == ""):
			exited = append(exited, e.Program)
			d.point(e.Seq, d.describeExit(e, len(t.Findings) > 0))
		}
	}
	d.tellWorkloads()
	if len(t.Findings) > 0 && (t.Findings[0].Object != "" || !slices.Contains(exited, t.Findings[0].Program)) {
		d.point(d.events[len(d.events)-1].Seq, "the trial ends: "+mention.Shorten(result.Condensed(t.Findings)[0].Message, 300))
	}
	slices.SortStableFunc(d.Chain, func(a, b link) int { return cmp.Compare(d.Marks[a.Mark].From, d.Marks[b.Mark].From) })
}

// tellWorkloads says why a workload was not available when a fault took a turn or the trial ended, and when it then was.
// Of the states that it has gone through, the longest is the reason.
func (d *drawing) tellWorkloads() {
	lasts := func(e trace.Event) float64 { return d.Marks[d.bySeq[e.Seq]].To - d.seconds(e) }
	reasons := map[string]trace.Event{}
	told := map[string]bool{}
	for _, e := range d.events {
		switch {
		case e.Type == trace.End, (e.Type == trace.FaultStep || e.Type == trace.FaultEnd) && e.Message != "":
			for _, name := range slices.Sorted(maps.Keys(reasons)) {
				d.retell(reasons[name])
				told[name] = true
			}
			clear(reasons)
		case e.Type != trace.Workload:
		case e.Failed:
			longest, hasOne := reasons[e.Program]
			if !hasOne || lasts(e) >= lasts(longest) {
				reasons[e.Program] = e
			}
		default:
			if told[e.Program] {
				d.retell(e)
			}
			delete(reasons, e.Program)
			delete(told, e.Program)
		}
	}
}

func (d *drawing) point(seq int64, text string) {
	i, drawn := d.bySeq[seq]
	if drawn && text != "" {
		d.Chain = append(d.Chain, link{i, text})
	}
}

// retell adds an event to the chain in the words of its mark.
func (d *drawing) retell(e trace.Event) { d.point(e.Seq, d.Marks[d.bySeq[e.Seq]].Text) }

// tellMiss points at the last request that the fault turned away for good before a gate failed, or else at the first miss.
func (d *drawing) tellMiss(begin trace.Event) {
	var told *trace.Event
	class := func(e *trace.Event) string {
		i, drawn := d.bySeq[e.Request]
		if drawn {
			return d.Marks[i].Class
		}
		return ""
	}
	rank := map[string]int{mattered: 2, recovered: 1}
	counts := map[string]int{}
	hasFailed := false
	for i := range d.events {
		e := &d.events[i]
		hasFailed = hasFailed || e.Type == trace.Exit && e.Code != 0 && !d.roles.IsOperator(e.Program)
		if e.Type == trace.Miss && e.Fault == begin.Fault {
			// What is late from the start is missed during the setup, before the trace says that the fault is on.
			fault := &d.Marks[d.bySeq[begin.Seq]]
			fault.From = min(fault.From, d.seconds(*e))
			counts[e.Program+e.Asked()]++
			if told == nil || class(e) == mattered && !hasFailed || rank[class(e)] > rank[class(told)] {
				told = e
			}
		}
	}
	if told == nil {
		return
	}
	text := timeline.Describe(d.plan, *told)
	count := counts[told.Program+told.Asked()]
	if count > 1 {
		text += fmt.Sprintf(" (one of %d such)", count)
	}
	if d.isClusters(told.Program) {
		d.point(told.Seq, text) // its own lane is hidden
		return
	}
	retry := d.sequels.Retry(*told)
	if retry != "" {
		text += "; " + retry
	}
	d.point(cmp.Or(told.Request, told.Seq), text)
}

// tellSilence draws the time in which a program could have asked again, and did not.
func (d *drawing) tellSilence(end int) {
	told := map[string]bool{}
	for _, miss := range d.sequels.Unrepeated(end) {
		i, drawn := d.bySeq[miss.Request]
		if !drawn || d.Marks[i].Class != mattered || told[miss.Program] || d.last()-d.seconds(d.events[end]) < shortestSilence {
			continue
		}
		told[miss.Program] = true
		text := fmt.Sprintf("%s does not try to %s again in the %s until the trial ends", miss.Program, miss.Asked(), result.Length(d.events[len(d.events)-1].At-d.events[end].At))
		d.Chain = append(d.Chain, link{len(d.Marks), text})
		d.Marks = append(d.Marks, mark{Lane: d.lane(miss.Program), From: d.seconds(d.events[end]), To: d.last(), Class: "silence", Text: text, Seq: d.events[end].Seq})
	}
}

const shortestSilence = 0.1

func (d *drawing) describeExit(e trace.Event, wentWrong bool) string {
	text := timeline.Describe(d.plan, e)
	why := judge.WhyExited(d.plan, d.events, e.Seq)
	if why != "" {
		// A restart that was to be expected may still be what the program could not take.
		return fmt.Sprintf("%s and is restarted, which is %s: %s", text, map[bool]string{true: "expected", false: "harmless"}[wentWrong], why)
	}
	said := mention.Statements(e.Output)
	if len(said) > 0 {
		text += `, saying "` + mention.Shorten(said[len(said)-1], 300) + `"`
	}
	return text
}
