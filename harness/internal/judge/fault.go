package judge

import (
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// faultHistory is what the trace has of one fault.
type faultHistory struct {
	spec       scenario.Fault
	begin, end *trace.Event
	// hits are its misses, and the times that it was carried out.
	hits []*trace.Event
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

func (f *faultHistory) hitsBy(program string, before int64) []*trace.Event {
	return slices.DeleteFunc(slices.Clone(f.hits), func(hit *trace.Event) bool { return hit.Program != program || hit.Seq > before })
}

// explainable reports whether the fault had fired by then, and is something that a program can name.
func (f *faultHistory) explainable(by int64) bool {
	return f.firedBefore(by) && (f.spec.Mentions != "" || len(f.subjects(by)) > 0)
}

// subjects returns all the ways to name the fault that were known by then, those of what was missed first.
func (f *faultHistory) subjects(by int64) []mention.Subject {
	var subjects []mention.Subject
	seen := map[string]bool{}
	for _, event := range append(slices.Clone(f.hits), f.begin) {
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

func (f *faultHistory) explainedBy(said []mention.Message, subjects []mention.Subject) bool {
	pattern, err := regexp.Compile(f.spec.Mentions)
	if f.spec.Mentions != "" && err == nil {
		return slices.ContainsFunc(said, func(m mention.Message) bool { return pattern.MatchString(m.Text) })
	}
	return slices.ContainsFunc(said, func(m mention.Message) bool { return m.Explains(subjects...) })
}

func (f *faultHistory) firedBefore(seq int64) bool { return len(f.hits) > 0 && f.hits[0].Seq < seq }

// passedThrough reports whether a missed request that succeeded was only held up, and so got all that it asked for.
// A read under any other fault succeeds without the object, or with a pod that is not ready.
func (f *faultHistory) passedThrough(hit *trace.Event) bool {
	return !hit.Reads() || faultkind.Of(f.spec.Kind()).Reach == faultkind.OwnPrograms
}

// killsServer reports whether the fault stops the API server, and not a program of that name.
func (h *history) killsServer(f *faultHistory) bool {
	return f.spec.Kill == faultkind.APIServer && h.roles[f.spec.Kill] == ""
}
