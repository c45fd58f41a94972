package trace

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/scenario"
)

// Of a flood of output, a judge may need the lines that may explain a fault with KeptAround on each side, the first
// panic, and the KeptLast lines of each run.
const (
	KeptAround = 5
	KeptLast   = 200
)

// wholeLines is how many lines of output are read before any is left out.
const wholeLines = 100_000

// MayExplain returns a test for the lines that could be taken to explain one of the faults.
func MayExplain(faults []scenario.Fault) func(line string) bool {
	var mentions []*regexp.Regexp
	for _, fault := range faults {
		if fault.Mentions != "" {
			mentions = append(mentions, regexp.MustCompile(fault.Mentions)) // it has been validated
		}
	}
	return func(line string) bool {
		return mention.MayComplain(line) || slices.ContainsFunc(mentions, func(pattern *regexp.Regexp) bool { return pattern.MatchString(line) })
	}
}

// sieve keeps a trace's events as they are read, so that the memory for judging does not grow with the programs' output.
type sieve struct {
	// whole is how many more lines are kept whatever they say.
	whole      int
	mayExplain func(line string) bool
	speakers   map[speaker]*recent
	events     []Event
}

type speaker struct{ program, pod string }

// recent is the last lines of one speaker, which are kept only if something follows that makes them matter.
type recent struct {
	lines []Event
	// following is how many more lines are kept after one that mattered.
	following int
}

func (s *sieve) take(event Event) {
	from := speaker{event.Program, event.Pod}
	switch {
	case event.Type == Log && s.whole == 0:
		s.takeLine(from, event)
		return
	case event.Type == Log:
		s.whole--
	case event.Type == Exit && s.speakers[from] != nil:
		s.keep(s.speakers[from], KeptLast)
	}
	s.events = append(s.events, event)
}

func (s *sieve) takeLine(from speaker, line Event) {
	if s.speakers[from] == nil {
		s.speakers[from] = &recent{following: KeptAround}
	}
	r := s.speakers[from]
	r.lines = append(r.lines[max(0, len(r.lines)-KeptLast):], line)
	switch {
	case s.mayExplain(line.Message) || mention.MayPanic(line.Message):
		s.keep(r, KeptAround+1)
		r.following = KeptAround
	case r.following > 0:
		s.keep(r, 1)
		r.following--
	}
}

func (s *sieve) keep(r *recent, count int) {
	s.events = append(s.events, r.lines[max(0, len(r.lines)-count):]...)
	r.lines = nil
}

func (s *sieve) all() []Event {
	for _, r := range s.speakers {
		s.keep(r, KeptLast)
	}
	if len(s.speakers) > 0 {
		slices.SortFunc(s.events, func(a, b Event) int { return cmp.Compare(a.Seq, b.Seq) })
	}
	return s.events
}
