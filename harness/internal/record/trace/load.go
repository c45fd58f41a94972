package trace

import (
	"sort"
	"time"
)

// Sample is how much the machine held a trial up, in the time that ends with its event.
type Sample struct {
	// Span is the length of the sample.
	Span time.Duration `json:"spanNs"`
	// Lost is the part of the span that the programs did not get: they waited for a CPU, or for a server that did.
	Lost time.Duration `json:"lostNs,omitempty"`
	// Waited holds for how long each program's threads were ready to run and had no CPU. Server and Tardy are the same
	// for the API server, and for Tardy with its proxy and etcd.
	Waited map[string]time.Duration `json:"waitedNs,omitempty"`
	Server time.Duration            `json:"serverNs,omitempty"`
	Tardy  time.Duration            `json:"tardyNs,omitempty"`
	// Unanswered is for how long the API server, or Tardy itself, did not respond at all.
	Unanswered time.Duration `json:"unansweredNs,omitempty"`
	// Slept holds for how long each gate neither ran, nor waited for a CPU or a reply.
	Slept map[string]time.Duration `json:"sleptNs,omitempty"`
}

// Losses is the time that a trial has lost to its machine. Add never changes what an earlier copy holds.
type Losses []loss

type loss struct {
	from, to time.Duration
	// before is the sum of the earlier losses.
	before, lost time.Duration
}

// Add returns the losses with those of a sample that ended at the time.
func (l Losses) Add(at time.Duration, sample Sample) Losses {
	if sample.Lost <= 0 || sample.Span <= 0 {
		return l
	}
	next := loss{from: at - sample.Span, to: at, lost: sample.Lost}
	if len(l) > 0 {
		last := l[len(l)-1]
		next.before = last.before + last.lost
	}
	return append(l, next)
}

// Between returns how much was lost from one time to another.
func (l Losses) Between(from, to time.Duration) time.Duration {
	return max(0, l.until(to)-l.until(from))
}

func (l Losses) until(at time.Duration) time.Duration {
	i := sort.Search(len(l), func(i int) bool { return l[i].from >= at })
	if i == 0 {
		return 0
	}
	last := l[i-1]
	share := min(1, float64(at-last.from)/float64(last.to-last.from))
	return last.before + time.Duration(share*float64(last.lost))
}

// Left returns how much remains now of a limit that began at a time. Lost time does not count against the limit, until
// that has been overrun by four times its length, or by 10 s if that is more.
func (l Losses) Left(limit, began, now time.Duration) time.Duration {
	madeUp := min(l.Between(began, now), max(4*limit, 10*time.Second))
	return max(0, limit+madeUp-(now-began))
}

// Starved reports whether the programs got clearly less than the limit between two times, because of what was lost.
func (l Losses) Starved(limit, began, ended time.Duration) bool {
	lost := l.Between(began, ended)
	return lost > limit/4 && ended-began-lost < limit*3/4
}
