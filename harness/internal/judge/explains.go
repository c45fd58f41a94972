package judge

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// explains finds programs that a fault held up and that did not say so, and conditions that outlive their fault.
func explains(h *history, o *opinion) {
	for _, g := range h.gates() {
		if g.exit.Code != 0 && !g.exit.TimedOut {
			explainsGate(h, g, o)
		}
	}
	for _, operator := range h.plan.Operators {
		explainsOperator(h, operator.Name, o)
	}
	if end := h.end(); len(end.Unmet)+len(end.Differences) == 0 && !end.TimedOut && !h.lastingAt(end.Seq) {
		lingering := NewLingering(h.plan)
		for _, event := range h.events {
			lingering.Observe(event)
		}
		for _, finding := range lingering.Findings() {
			o.findf("%s", finding)
		}
	}
}

// demand is one thing that has to be explained, in any of the ways that name it.
type demand struct {
	fault    *faultHistory
	subjects []mention.Subject
}

func explainsGate(h *history, g gate, o *opinion) {
	var anyOf, each []demand
	for _, f := range h.faults {
		// An operator may have been set back for good by a fault that has ended, and the gate waits for that operator.
		setBack := g.step.Outcome != scenario.Fails && slices.ContainsFunc(f.hits, func(hit *trace.Event) bool {
			return hit.Seq < g.exit.Seq && h.plan.IsOperator(hit.Program)
		})
		concerns := f.begin != nil && (f.begin.Program == "" || f.begin.Program == g.step.Name || setBack)
		if concerns && f.explainable(g.exit.Seq) && (f.onDuring(g.start.Seq, g.exit.Seq) || setBack) {
			anyOf = append(anyOf, demand{f, f.subjects(g.exit.Seq)})
			each = append(each, h.unanswered(f, g.step.Name, g.start.Seq, g.exit.Seq)...)
		}
	}
	said := mention.Lines(g.exit.Output)
	if missing := unmet(said, anyOf, each); len(missing) > 0 {
		o.findf("%s, %s", exited(g.exit), complaint(said, missing))
	}
}

// unanswered returns what the program asked for by name in that time, and did not get later.
func (h *history) unanswered(f *faultHistory, program string, from, to int64) []demand {
	var demands []demand
	for _, hit := range slices.Backward(f.hitsBy(program, to)) {
		if !hit.ByName || hit.Seq < from || len(hit.Subjects) == 0 {
			continue
		}
		i := slices.IndexFunc(demands, func(d demand) bool { return d.subjects[0].Label == hit.Subjects[0].Label })
		if i >= 0 {
			demands[i].subjects = append(demands[i].subjects, hit.Subjects[1:]...)
			continue
		}
		answered := hit.Verb != "get" && hit.Verb != "create" && f.endSeq() < to ||
			slices.ContainsFunc(h.between(hit.Seq, to), func(e trace.Event) bool {
				return e.Succeeded() && e.Program == program && (e.Request != hit.Request || hit.Verb == "create") && e.Object.Covers(hit.Object) &&
					(e.Verb != "list" && e.Verb != "watch" || f.endSeq() < to) && !slices.ContainsFunc(f.hits, func(other *trace.Event) bool {
					return other.Request == e.Request && other != hit
				})
			})
		if !answered {
			demands = append(demands, demand{f, slices.Clone(hit.Subjects)})
		}
	}
	slices.Reverse(demands)
	return demands
}

// unmet returns the demands that are not met: those of each, or if all of anyOf are unmet, these.
func unmet(said []mention.Message, anyOf, each []demand) []demand {
	met := func(d demand) bool { return d.fault.explainedBy(said, d.subjects) }
	if missing := slices.DeleteFunc(each, met); len(missing) > 0 || slices.ContainsFunc(anyOf, met) {
		return missing
	}
	return anyOf
}

func complaint(said []mention.Message, missing []demand) string {
	first := missing[0]
	if pattern := first.fault.spec.Mentions; pattern != "" {
		return fmt.Sprintf("which does not match /%s/, the mentions of the fault %q", pattern, first.fault.spec)
	}
	var labels []string
	for _, d := range missing {
		if len(d.subjects) > 0 && !slices.Contains(labels, d.subjects[0].Label) {
			labels = append(labels, d.subjects[0].Label)
		}
	}
	if len(first.subjects) == 0 {
		return fmt.Sprintf("which does not name the fault %q", first.fault.spec)
	}
	lack := "does not name " + strings.Join(labels, " or ")
	if slices.ContainsFunc(said, func(m mention.Message) bool { return m.Names(first.subjects...) }) {
		lack = "does not say that anything is wrong with " + labels[0]
	}
	return fmt.Sprintf("which %s; %q would pass", lack, first.subjects[0].Example())
}

func (f *faultHistory) hitsBy(program string, before int64) []*trace.Event {
	return slices.DeleteFunc(slices.Clone(f.hits), func(hit *trace.Event) bool { return hit.Program != program || hit.Seq > before })
}

// explainable reports whether the fault had fired by then, and is something that a program can name.
func (f *faultHistory) explainable(by int64) bool {
	return len(f.hits) > 0 && f.hits[0].Seq < by && (f.spec.Mentions != "" || len(f.subjects(by)) > 0)
}

// subjects returns all the ways to name the fault that were known by then, those of what was missed first.
func (f *faultHistory) subjects(by int64) []mention.Subject {
	var subjects []mention.Subject
	seen := map[string]bool{}
	for _, event := range append(slices.Clone(f.hits), f.begin) {
		for i := 0; event != nil && event.Seq <= by && i < len(event.Subjects); i++ {
			if key := fmt.Sprint(event.Subjects[i].Label, event.Subjects[i].Phrases, event.Subjects[i].Resource); !seen[key] {
				seen[key], subjects = true, append(subjects, event.Subjects[i])
			}
		}
	}
	return subjects
}

func (f *faultHistory) explainedBy(said []mention.Message, subjects []mention.Subject) bool {
	pattern, err := regexp.Compile(f.spec.Mentions)
	if f.spec.Mentions != "" && err == nil {
		return slices.ContainsFunc(said, func(m mention.Message) bool { return pattern.MatchString(m.Text) })
	}
	return slices.ContainsFunc(said, func(m mention.Message) bool { return m.Explains(subjects...) })
}
