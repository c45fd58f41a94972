package explore

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tardy/tardy/harness/internal/explore/agenda"
	"github.com/tardy/tardy/harness/internal/explore/life"
	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/record/result"
)

// alonePerPair is how many of the install's covered plans get their own trial for each pair or order.
const alonePerPair = 3

// tryStages covers the plans with one fault of every life, in as few trials as it can. What is left of the budget goes to
// a trial of its own for each that has had none, and to the install's pairs and orders.
func (e *explorer) tryStages(ctx context.Context) error {
	install := e.courses[0]
	if e.wants(life.Install) {
		singles := e.ownShare(install, strategy.Single(install.clean.Apply(e.base), e.profile, e.options.Faults...))
		e.schedule(install, append(singles, e.memory.Combinations(singles)...))
	}
	e.addLives(install)
	err := e.tryAll(ctx, "plans with one fault")
	if err != nil {
		return err
	}
	e.summary.CoveredMs = time.Since(e.began).Milliseconds()
	if e.options.Quick {
		return nil
	}
	early := slices.DeleteFunc(slices.Clone(e.journal.Planned), func(c strategy.Candidate) bool { return len(c.Parts) == 0 })
	combined := e.resume(slices.DeleteFunc(strategy.Combined(e.journal.Survived(), e.base.Seed), func(c strategy.Candidate) bool {
		return slices.ContainsFunc(early, c.HasSameParts)
	}))
	for _, l := range e.courses {
		var plans []strategy.Candidate
		for some := range slices.Chunk(l.agenda.Covered(), alonePerPair) {
			plans = append(plans, some...)
			if l == install && len(combined) > 0 {
				plans, combined = append(plans, combined[0]), combined[1:]
			}
		}
		if l == install {
			plans = append(plans, combined...)
		}
		l.agenda = agenda.Alone(plans)
	}
	return e.tryAll(ctx, "more: pairs, orders, and alone each fault that has had no trial of its own")
}

// plan gives a life other than the install its plans, and returns them. It needs the mutex.
func (e *explorer) plan(l *course, candidates []strategy.Candidate) []strategy.Candidate {
	for i := range candidates {
		candidates[i].Life = l.Label
	}
	l.plans = e.ownShare(l, candidates)
	e.schedule(l, l.plans)
	for _, earlier := range e.courses {
		// Changes of two fields often set off the same work.
		if earlier != l && earlier.Name == life.Change && l.Name == life.Change && l.agenda.LeaveOutIfLike(earlier.plans) {
			break
		}
	}
	return candidates
}

// ownShare returns the candidates that are wanted, that this cluster can carry out and that are this shard's.
func (e *explorer) ownShare(l *course, all []strategy.Candidate) []strategy.Candidate {
	var own []strategy.Candidate
	for _, c := range e.suggestedFirst(l, all) {
		p := c.Plan(l.Plan)
		switch {
		case !e.only.Takes(c):
		case p.Validate() != nil || l.inputs.CheckGaps(p) != nil:
			e.impossible = append(e.impossible, c.String())
		case e.lacks(p) != nil:
			e.notef("%s is left out, since the cluster's nodes cannot reach this machine", c)
		case c.Shard(e.shards) == e.shard:
			own = append(own, c)
		default:
			e.summary.Elsewhere = append(e.summary.Elsewhere, c.String())
		}
	}
	return own
}

// resume adds the candidates to those that are planned. It files those that an earlier run has tried as they came out,
// and returns the others.
func (e *explorer) resume(candidates []strategy.Candidate) []strategy.Candidate {
	e.journal.Planned = append(e.journal.Planned, candidates...)
	tried, left := e.memory.Split(candidates)
	e.summary.Resumed += len(tried)
	for _, entry := range tried {
		entry.Path = e.Queue.Out.Path(entry.Trial.Dir)
		e.file(entry)
	}
	return left
}

// schedule makes the candidates a life's agenda. A plan that has shown a finding, or that a log suggests, comes first, then
// those that have never run, and then those that ran longest ago.
func (e *explorer) schedule(l *course, candidates []strategy.Candidate) {
	filed := len(e.journal.Entries)
	var first, untried, others []strategy.Candidate
	for _, c := range e.resume(candidates) {
		switch {
		case c.Suggested || e.memory.IsSuspect(c):
			first = append(first, c)
		case e.memory.IsUntried(c):
			untried = append(untried, c)
		default:
			others = append(others, c)
		}
	}
	resumed := e.journal.Entries[filed:]
	for _, entry := range resumed {
		others = append(others, entry.Candidate)
	}
	l.agenda = agenda.New(first, append(strategy.Order(untried), others...), e.programs(), e.cover)
	for _, entry := range resumed {
		l.agenda.Tried(entry.Candidate, entry.verdict(), entry.Evidence)
	}
	for _, c := range others[:len(others)-len(resumed)] {
		cover, isCovered := e.memory.Covers[c.String()]
		if isCovered {
			e.summary.Resumed++
			l.agenda.Recall(c, cover)
		}
	}
}

// tryAll works through the agendas side by side, and then tries one by one the plans for which the machine was too busy.
func (e *explorer) tryAll(ctx context.Context, what string) error {
	phase := fmt.Sprintf("trying %d %s", e.left(), what)
	switch {
	case len(e.unreached()) > 0 && e.hasTests():
		phase = "trying plans in " + result.Counted(len(e.unreached()), "test")
	case len(e.unreached()) > 0 && e.left() == 0:
		phase = fmt.Sprintf("trying the %s of %s", what, result.Counted(len(e.unreached()), "life"))
	case len(e.unreached()) > 0:
		phase += ", and those of " + result.Counted(len(e.unreached()), "more life")
	case e.left() == 0:
		phase = e.phase
	}
	if e.summary.Resumed > 0 && phase != e.phase {
		phase += fmt.Sprintf(", after the %d that an earlier run tried", e.summary.Resumed)
	}
	err := e.takeTurns(ctx, e.Queue.Size(), phase)
	if err != nil {
		return err
	}
	postponed := e.journal.Postponed(e.journal.Planned)
	own := map[*course]*agenda.Agenda{}
	for _, l := range e.courses {
		own[l] = l.agenda
		l.agenda = agenda.Alone(slices.DeleteFunc(slices.Clone(postponed), func(c strategy.Candidate) bool { return c.Life != l.Label }))
	}
	err = e.takeTurns(ctx, 1, fmt.Sprintf("trying %s again alone, as the machine was busy", result.Counted(len(postponed), "plan")))
	for l, own := range own {
		l.agenda = own
	}
	return err
}
