package explore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tardy/tardy/harness/internal/explore/life"
	"github.com/tardy/tardy/harness/internal/explore/strategy"
)

// agenda holds a life's plans of one stage. Those that have never run are in the queue, and the others keep their order.
type agenda struct {
	first, last []strategy.Candidate
	queue       *strategy.Queue
}

func (e *explorer) newAgenda(candidates []strategy.Candidate) *agenda {
	isFresh := func(c strategy.Candidate) bool { return len(c.Parts) == 0 && !c.Suggested && e.memory.IsUntried(c) }
	from := slices.IndexFunc(candidates, isFresh)
	if from < 0 {
		from = len(candidates)
	}
	fresh := slices.DeleteFunc(slices.Clone(candidates[from:]), func(c strategy.Candidate) bool { return !isFresh(c) })
	isNew := func(pair strategy.Candidate) bool {
		return e.memory.IsUntried(pair) && !slices.ContainsFunc(e.journal.Planned, pair.HasSameParts)
	}
	return &agenda{first: candidates[:from], queue: strategy.NewQueue(fresh, isNew), last: slices.DeleteFunc(slices.Clone(candidates[from:]), isFresh)}
}

// left returns how many plans it has. A nil one has none.
func (a *agenda) left() int {
	if a == nil {
		return 0
	}
	return len(a.first) + a.queue.Len() + len(a.last)
}

// take returns the next of the plans that are left, and whether the queue has only just made it.
func (a *agenda) take() (c strategy.Candidate, isNew bool) {
	switch {
	case len(a.first) > 0:
		c, a.first = a.first[0], a.first[1:]
	case a.queue.Len() > 0:
		c, _ = a.queue.Next()
		isNew = len(c.Parts) > 0
	default:
		c, a.last = a.last[0], a.last[1:]
	}
	return c, isNew
}

// installShare is how many times as much of the budget the install gets as any other life.
const installShare = 4

// nextCourse returns the life whose turn it is, or nil. The names share the time, and so do the lives of one name.
func (e *explorer) nextCourse() *course {
	spent := maps.Clone(e.spent)
	spent[life.Install] /= installShare
	var best *course
	for _, l := range e.courses {
		if l.agenda != nil && len(l.agenda.first) > 0 && l.agenda.first[0].Suggested {
			return l
		}
		isLearning := func(other *course) bool { return other.Name == l.Name && other.isTaken && !other.isLearned }
		hasWork := l.agenda.left() > 0 || !l.isTaken && !slices.ContainsFunc(e.courses, isLearning)
		if hasWork && (best == nil || spent[l.Name] < spent[best.Name] || l.Name == best.Name && l.spent < best.spent) {
			best = l
		}
	}
	return best
}

// nextTurn returns a life and the work to do for it, or nil when there is no more. It waits while another worker learns a
// life, which may give more.
func (e *explorer) nextTurn() (*course, func(context.Context) error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.stopIfAnswered()
	l := e.nextCourse()
	for ; l == nil && e.learning > 0; l = e.nextCourse() {
		e.learned.Wait()
	}
	if l == nil {
		return nil, nil
	}
	if !l.isTaken {
		l.isTaken = true
		e.learning++
		e.Progress(e.phase, "learning the life "+l.Label)
		return l, func(ctx context.Context) error {
			err := e.learnLife(ctx, l)
			e.locked(func() { e.learning, l.isLearned = e.learning-1, err == nil })
			e.learned.Broadcast()
			return err
		}
	}
	c, isNew := l.agenda.take()
	if isNew {
		e.journal.Planned = append(e.journal.Planned, c)
	}
	e.memory.Begin(c.String(), time.Now().UTC())
	left := 0
	for _, other := range e.courses {
		left += other.agenda.left()
	}
	e.Progress(e.phase, fmt.Sprintf("%d left; %s", left, c))
	return l, func(ctx context.Context) error { return e.try(ctx, l, c) }
}

// charge leaves out the clean runs of the first life of each name, so that one which is slow to learn still gets to its plans.
func (e *explorer) charge(l *course, took time.Duration, isPlan bool) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if isPlan {
		e.spent[l.Name] += took
		l.spent += took
	} else if l.rank > 0 {
		e.spent[l.Name] += took
	}
}

// takeTurns works through the agendas, with that many trials at once. Following a failure up is nobody's turn, since a
// life that has shown one flaw is no less likely to show another.
func (e *explorer) takeTurns(ctx context.Context, atOnce int, phase string) error {
	e.phase = phase
	group, ctx := errgroup.WithContext(ctx)
	for range atOnce {
		group.Go(func() error {
			for ctx.Err() == nil {
				err := e.followUp(ctx)
				if err != nil {
					return err
				}
				l, work := e.nextTurn()
				if l == nil {
					return e.followUp(ctx)
				}
				var isPlan bool
				e.locked(func() { isPlan = l.isLearned })
				began := time.Now()
				err = work(ctx)
				if err != nil {
					return err
				}
				e.charge(l, time.Since(began), isPlan)
			}
			return context.Cause(ctx)
		})
	}
	return group.Wait()
}
