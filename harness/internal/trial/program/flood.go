package program

import (
	"fmt"
	"regexp"
	"slices"
	"sync/atomic"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/scenario"
)

// All of a program's first output is kept. After that, what a judge could need is: the lines that may complain, with a
// few around each, the first panic, and the last lines of each run.
const (
	firstBytes     = 8 << 20
	complaintBytes = 4 << 20
	// lineOverhead is what a line costs in the trace, beyond its text.
	lineOverhead = 100
	// keptAround is how many lines are kept on each side of a complaint, and keptLast how many at the end of a run.
	keptAround = 5
	keptLast   = 200
)

// mayExplain returns a test for the lines that could be taken to explain one of the faults.
func mayExplain(faults []scenario.Fault) func(line string) bool {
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

// flood decides which lines of a program's output are written.
type flood struct {
	write func(line string)
	// onLoss is called when the first line is left out that could have explained a fault.
	onLoss     func()
	mayExplain func(line string) bool
	// first counts the output that was kept whole. A program's pods share it, so that many pods make no larger trace.
	first *atomic.Int64

	complaints     int
	lost, panicked bool
	watcher        mention.Panics
	// following is how many more lines are kept after a complaint.
	following int
	recent    []string
	dropped   int
}

func (f *flood) take(line string) {
	cost := len(line) + lineOverhead
	firstPanic := !f.panicked && f.showsPanic(line)
	switch {
	case f.first.Load() < firstBytes:
		f.first.Add(int64(cost))
		f.write(line)
	case firstPanic:
		f.flush(keptLast)
		f.write(line)
	case f.complaints >= complaintBytes:
		if !f.lost && f.mayExplain(line) {
			f.lost = true
			f.onLoss()
		}
		f.hold(line)
	case f.mayExplain(line):
		f.complaints += f.flush(keptAround) + cost
		f.following = keptAround
		f.write(line)
	case f.following > 0:
		f.following--
		f.complaints += cost
		f.write(line)
	default:
		f.hold(line)
	}
}

func (f *flood) showsPanic(line string) bool {
	f.panicked = f.watcher.Next(line) != ""
	return f.panicked
}

func (f *flood) hold(line string) {
	f.recent = append(f.recent, line)
	if len(f.recent) > keptLast {
		f.recent = f.recent[1:]
		f.dropped++
	}
}

// flush writes the last few of the lines that are held, drops the others, and returns the cost.
func (f *flood) flush(count int) (cost int) {
	kept := f.recent[max(0, len(f.recent)-count):]
	dropped := f.dropped + len(f.recent) - len(kept)
	if dropped > 0 {
		kept = slices.Insert(kept, 0, fmt.Sprintf("[tardy: %d lines left out]", dropped))
	}
	for _, line := range kept {
		cost += len(line) + lineOverhead
		f.write(line)
	}
	f.recent = nil
	f.dropped = 0
	return cost
}
