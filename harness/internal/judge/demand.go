package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/record/history"
)

// demand is one thing that has to be explained, in any of the ways that name it.
type demand struct {
	fault    *history.Fault
	subjects []mention.Subject
	// asked is what the program asked for by name, if it did.
	asked string
}

// unanswered returns what the program asked for by name in that time, and did not get later.
func (h *evidence) unanswered(f *history.Fault, program string, from, to int64) []demand {
	var demands []demand
	for _, hit := range slices.Backward(f.HitsBy(program, to)) {
		if !hit.ByName || hit.Seq < from || len(hit.Subjects) == 0 {
			continue
		}
		i := slices.IndexFunc(demands, func(d demand) bool { return d.subjects[0].Label == hit.Subjects[0].Label })
		switch {
		case i >= 0:
			demands[i].subjects = append(demands[i].subjects, hit.Subjects[1:]...)
			demands[i].asked = h.askedFor(hit)
		case !h.Saw(hit, to):
			demands = append(demands, demand{fault: f, subjects: slices.Clone(hit.Subjects), asked: h.askedFor(hit)})
		}
	}
	slices.Reverse(demands)
	return demands
}

// unmet returns the demands of each that the messages do not meet. If they meet all of those and none of anyOf, it returns anyOf.
func unmet(said []mention.Message, anyOf, each []demand) []demand {
	met := func(d demand) bool { return isExplainedBy(d.fault, said, d.subjects) }
	missing := slices.DeleteFunc(each, met)
	if len(missing) > 0 || slices.ContainsFunc(anyOf, met) {
		return missing
	}
	return anyOf
}

func complaint(said []mention.Message, missing []demand) string {
	first := missing[0]
	pattern := first.fault.Spec.Mentions
	if pattern != "" {
		return fmt.Sprintf("which does not match /%s/, the mentions of the fault %q", pattern, first.fault.Spec)
	}
	var labels []string
	for _, d := range missing {
		if len(d.subjects) > 0 && !slices.Contains(labels, d.subjects[0].Label) {
			labels = append(labels, d.subjects[0].Label)
		}
	}
	if len(first.subjects) == 0 {
		return fmt.Sprintf("which does not name the fault %q", first.fault.Spec)
	}
	lack := "does not name " + strings.Join(labels, " or ")
	if slices.ContainsFunc(said, func(m mention.Message) bool { return m.Names(first.subjects...) }) {
		lack = "does not say that anything is wrong with " + labels[0]
	}
	return fmt.Sprintf("which %s; %q would pass", lack, first.subjects[0].Example())
}
