package judge

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/record/history"
)

// isExplainable reports whether the fault had fired by then, and is something that a program can name. One that gives
// no sign of itself is not, though a program whose request has run out of time may name it.
func isExplainable(f *history.Fault, by int64) bool {
	return f.FiredBefore(by) && (f.Spec.Mentions != "" || f.Traits.ToNotice == 0 && len(subjectsOf(f, by)) > 0)
}

// subjectsOf returns all the ways to name the fault that were known by then, those of what was missed first.
func subjectsOf(f *history.Fault, by int64) []mention.Subject {
	var subjects []mention.Subject
	seen := map[string]bool{}
	for _, event := range append(slices.Clone(f.Hits), f.Begin) {
		for i := 0; event != nil && event.Seq <= by && i < len(event.Subjects); i++ {
			key := fmt.Sprint(event.Subjects[i].Label, event.Subjects[i].Phrases, event.Subjects[i].Resource)
			if !seen[key] {
				seen[key] = true
				subjects = append(subjects, event.Subjects[i])
			}
		}
	}
	return subjects
}

func isExplainedBy(f *history.Fault, said []mention.Message, subjects []mention.Subject) bool {
	pattern, err := regexp.Compile(f.Spec.Mentions)
	if f.Spec.Mentions != "" && err == nil {
		return slices.ContainsFunc(said, func(m mention.Message) bool { return pattern.MatchString(m.Text) })
	}
	return slices.ContainsFunc(said, func(m mention.Message) bool { return m.Explains(subjects...) })
}
