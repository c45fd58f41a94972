package report

import (
	"cmp"
	"fmt"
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
		case d.sequels.Recovered(e):
			d.Marks[i].Class = recovered
		case missed[e.Request] && wentWrong:
			d.Marks[i].Class = mattered
		}
	}
}

const maxExitsTold = 4

// tell makes the chain: each fault, who ran into it, its end, and what the program did then.
func (d *drawing) tell(t result.Trial) {
	point := func(seq int64, text string) {
		i, drawn := d.bySeq[seq]
		if drawn {
			d.Chain = append(d.Chain, link{i, text})
		}
	}
	exits := 0
	for i, e := range d.events {
		switch {
		case e.Type == trace.FaultBegin:
			point(e.Seq, e.Message)
			d.tellMiss(e.Fault, point)
		case e.Type == trace.FaultStep || e.Type == trace.FaultEnd:
			point(e.Seq, e.Message)
			d.tellSilence(i)
		case e.Type == trace.Exit && exits < maxExitsTold && (e.Code != 0 || d.roles.IsOperator(e.Program) || len(t.Findings) > 0 && e.Pod == ""):
			exits++
			point(e.Seq, d.describeExit(e))
		}
	}
	slices.SortStableFunc(d.Chain, func(a, b link) int { return cmp.Compare(d.Marks[a.Mark].From, d.Marks[b.Mark].From) })
}

// tellMiss points at the last request that the fault turned away for good, or else at the first miss.
func (d *drawing) tellMiss(fault int, point func(int64, string)) {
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
	for i := range d.events {
		e := &d.events[i]
		if e.Type == trace.Miss && e.Fault == fault {
			counts[e.Program+e.Asked()]++
			if told == nil || class(e) == mattered || rank[class(e)] > rank[class(told)] {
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
	retry := d.sequels.Retry(*told)
	if retry != "" {
		text += "; " + retry
	}
	point(cmp.Or(told.Request, told.Seq), text)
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

func (d *drawing) describeExit(e trace.Event) string {
	text := timeline.Describe(d.plan, e)
	why := judge.WhyExited(d.plan, d.events, e.Seq)
	if why != "" {
		return text + " and is restarted, which is harmless: " + why
	}
	said := mention.Statements(e.Output)
	if len(said) > 0 {
		text += `, saying "` + mention.Shorten(said[len(said)-1], 300) + `"`
	}
	return text
}
