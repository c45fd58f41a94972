package explore

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tardy/tardy/harness/internal/explore/life"
)

// The lives share the trials by count and not by time, so that the same inputs give the same order on any machine.
const (
	// installShare is how many turns the install gets for each one of any other life.
	installShare = 3
	// learningCost is what a life's clean runs count as, in brief plans.
	learningCost = 3
)

// nextCourse returns the life whose turn it is, or nil. The names share the turns, and so do the lives of one name.
func (e *explorer) nextCourse() *course {
	spent := maps.Clone(e.spent)
	spent[life.Install] /= installShare
	var best *course
	for _, l := range e.courses {
		if l.agenda.HasSuspect() || e.log != nil && l.agenda.HasFirst() {
			return l
		}
		isLearning := func(other *course) bool { return other.Name == l.Name && other.isTaken && !other.isLearned }
		hasWork := l.agenda.HasNext() || !l.isTaken && !slices.ContainsFunc(e.courses, isLearning)
		if hasWork && (best == nil || spent[l.Name] < spent[best.Name] || l.Name == best.Name && l.spent < best.spent) {
			best = l
		}
	}
	return best
}

// nextTurn returns the next piece of work, or nil when there is no more. It waits while other turns are on, since what
// comes of those may give more.
func (e *explorer) nextTurn() func(context.Context) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.stopIfAnswered()
	l := e.nextCourse()
	for ; l == nil && e.turnsOn > 0; l = e.nextCourse() {
		e.turnEnded.Wait()
	}
	if l == nil {
		return nil
	}
	e.turnsOn++
	if !l.isTaken {
		return e.learningTurn(l)
	}
	plans := l.agenda.Next()
	e.spent[l.Name] += plans[0].Cost()
	l.spent += plans[0].Cost()
	if len(plans) == 1 {
		e.Progress(e.phase, fmt.Sprintf("%d left; %s", e.left(), plans[0]))
		return func(ctx context.Context) error { return e.try(ctx, l, plans[0]) }
	}
	e.Progress(e.phase, fmt.Sprintf("%d left; a pool of %d, with %s", e.left(), len(plans), plans[0]))
	return func(ctx context.Context) error { return e.screen(ctx, l, plans) }
}

// learningTurn charges nothing for the first life of each name, so that each name soon gets to its plans.
func (e *explorer) learningTurn(l *course) func(context.Context) error {
	l.isTaken = true
	if l.rank > 0 {
		e.spent[l.Name] += learningCost
	}
	e.Progress(e.phase, "learning from clean runs: "+l.Label)
	return func(ctx context.Context) error {
		err := e.learnLife(ctx, l)
		e.locked(func() { l.isLearned = err == nil })
		return err
	}
}

// left counts the plans on all the agendas. It needs the mutex.
func (e *explorer) left() (count int) {
	for _, l := range e.courses {
		count += l.agenda.Left()
	}
	return count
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
				work := e.nextTurn()
				if work == nil {
					return e.followUp(ctx)
				}
				err = work(ctx)
				e.locked(func() { e.turnsOn-- })
				e.turnEnded.Broadcast()
				if err != nil {
					return err
				}
			}
			return context.Cause(ctx)
		})
	}
	return group.Wait()
}
