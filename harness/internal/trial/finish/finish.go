// Package finish decides when the steps begin, and after them whether a trial has anything more to show. Each decision is
// a pure function of a snapshot and the time, and it says when to look again if nothing happens before then.
package finish

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// Snapshot is all that the decision depends on. Its times are on the trial's clock.
type Snapshot struct {
	// Plan has its limits scaled.
	Plan   *plan.Plan
	Faults Faults
	Steps  Steps
	// HasOperators says that some program keeps running, and HasGates that some ran to an end.
	HasOperators, HasGates bool
	// Checks holds the state of each expectation by its path, and of the comparison with the clean runs by trace.SameEnd.
	Checks map[string]Check
	// Workloads holds the state of each one whose pods run. A container that has crashed must stay up until ProvenAt.
	Workloads map[object.ID]Check
	ProvenAt  time.Duration
	// RetryUntil is when a program that is backing off should have made its next try.
	RetryUntil time.Duration
	// Compares says that the objects must end up as after a clean run.
	Compares bool
	// RestAfter is how long nothing new must happen before the trial ends, and Activity is when something last did.
	RestAfter, Activity time.Duration
	// Pending says that something is under way which may take up to PendingFor more than the usual time to recover.
	Pending    bool
	PendingFor time.Duration
	// SlowUntil is when the last of the plan's slow pods has started or will have, and 0 if there has been none.
	SlowUntil time.Duration
	// BackAt is when an operator that was interrupted last took up a part of its work again.
	BackAt time.Duration
	// HeldUpSince is when the time begins that a program has to explain.
	HeldUpSince time.Duration
	// Lingering says that a condition still reports a fault that has ended, or that objects differ in a minor way.
	Lingering bool
	// Unavoidable is the sum of the waits that even a correct program has to sit out, before scaling.
	Unavoidable time.Duration
	// Lag is what a real kubelet adds to those. It lengthens even a limit that the plan gives, so that one plan suits any cluster.
	Lag    time.Duration
	Losses trace.Losses
}

// Read fills in all that the trial's history says.
func (s *Snapshot) Read(h *history.History) {
	s.Checks = map[string]Check{}
	for path, state := range h.Checks {
		s.Checks[path] = checkOf(state)
	}
	s.Workloads = map[object.ID]Check{}
	for id, state := range h.Workloads {
		s.Workloads[id] = checkOf(state)
	}
	s.ProvenAt = h.ProvenAt()
	s.RetryUntil = h.RetryUntil()
	s.Activity = h.Activity()
	s.Pending = h.Pending()
	s.PendingFor = h.LongestProbe()
	s.BackAt = h.BackAt()
	s.HeldUpSince = h.HeldUpSince()
	s.Unavoidable += h.Unavoidable()
}

func checkOf(state *trace.Event) Check {
	if !state.Failed {
		return Check{Since: state.At}
	}
	return Check{Found: state.Message, Since: state.At}
}

// Faults sums up the trial's faults.
type Faults struct {
	// Busy says that a fault is on and will end, or is certain to begin.
	Busy bool
	// Lasting says that a fault is on and never ends, and Unfired that no program has run into such a one.
	Lasting, Unfired bool
	// LastChange is when a fault last ended or was first run into.
	LastChange time.Duration
	// Length is for how long programs were held up by the faults that have ended.
	Length time.Duration
	// ToNotice is how long they may take to find out about one that gives no sign.
	ToNotice time.Duration
}

// Steps is how far the steps got. A failed step skips the rest.
type Steps struct {
	AllRan, AllSucceeded bool
	Ended                time.Duration
	// Rest is the index of a step that waits for rest, if the steps have got no further. Nothing is expected yet then.
	Rest *int
}

// Check is the state of a check.
type Check struct {
	// Found says what is wrong. It is empty while the check holds.
	Found string
	Since time.Duration
}

// End is how a trial ends.
type End struct {
	// Unmet holds what each expectation that was given up on had found, and Differs says the same of the comparison.
	Unmet   []string
	Differs bool
	// Unavailable holds the workloads that were given up on.
	Unavailable []object.ID
	// Allowed is the time that they had, and Starved says that the machine took much of it.
	Allowed time.Duration
	Starved bool
}

// Never is the time to look again when only an event can change the decision.
const Never = time.Duration(math.MaxInt64)

// Decide returns the trial's end, or else nil and when to decide again.
func Decide(s Snapshot, now time.Duration) (end *End, wakeAt time.Duration) {
	if s.nothingToWaitFor() {
		return &End{}, 0
	}
	if s.Faults.Busy {
		return nil, Never
	}
	d := decision{Snapshot: s, now: now, quiet: max(s.Steps.Ended, s.Faults.LastChange)}
	d.allowForSlowPods()
	if s.SlowUntil > 0 && d.quiet > now {
		return nil, d.quiet
	}
	d.readChecks()
	wait := d.left()
	if wait > 0 {
		return nil, now + wait
	}
	return &d.end, 0
}

// Allowance returns how long the programs have to recover from the faults, as things stand.
func Allowance(s Snapshot) time.Duration {
	return (&decision{Snapshot: s, quiet: s.Faults.LastChange}).recoverWithin()
}

// Recovered reports whether every check that has to hold does.
func Recovered(s Snapshot) bool {
	d := decision{Snapshot: s}
	d.readChecks()
	return !d.failing()
}

func (s Snapshot) nothingToWaitFor() bool {
	onlyGates := s.HasGates && !s.HasOperators
	return onlyGates && len(s.Plan.Expect)+len(s.Plan.Always) == 0 && *s.Plan.Settle == 0 && !s.Compares && s.RestAfter == 0
}

type decision struct {
	Snapshot
	now time.Duration
	// quiet is since when faults and steps have done nothing, and holding since when the checks that must hold have too.
	quiet, holding time.Duration
	// excused says that a check is false which need not hold.
	excused bool
	// mayComeTrue says that the cluster itself could still meet an expectation that is unmet.
	mayComeTrue bool
	end         End
}

// mostSlowStarts ends the wait for a program that replaces pods for ever.
const mostSlowStarts = 64

// allowForSlowPods begins every limit when the last slow pod has started. A program that backed off while it waited for
// one may take as long again to notice it.
func (d *decision) allowForSlowPods() {
	if d.SlowUntil == 0 {
		return
	}
	each := d.Plan.Cluster.SlowPods
	d.quiet = max(d.quiet, min(d.SlowUntil, d.quiet+mostSlowStarts*each))
	d.Unavoidable += each
	if d.RestAfter > 0 {
		d.RestAfter = max(d.RestAfter, 2*each)
	}
}

func (d *decision) readChecks() {
	d.holding = d.quiet
	for i, expectation := range d.Plan.Expect {
		if d.Steps.Rest != nil {
			break
		}
		required := expectation.DespiteFaults || !d.Faults.Lasting && d.Steps.AllRan
		check := d.Checks[plan.Index("expect", i)]
		if d.isUnmet(check, required) {
			d.end.Unmet = append(d.end.Unmet, check.Found)
			d.mayComeTrue = d.mayComeTrue || !needsProgram(expectation.Check)
		}
	}
	for id, check := range d.Workloads {
		if d.isUnmet(check, !d.Faults.Lasting && d.Steps.AllRan) {
			d.end.Unavailable = append(d.end.Unavailable, id)
		}
	}
	slices.SortFunc(d.end.Unavailable, func(a, b object.ID) int { return cmp.Compare(a.String(), b.String()) })
	d.end.Differs = d.isUnmet(d.Checks[trace.SameEnd], d.Compares && !d.Faults.Lasting)
	if d.failing() {
		d.end.Allowed = d.recoverWithin()
	}
	if (d.failing() || d.Lingering) && !d.isHopeless() {
		d.end.Starved = d.Losses.Starved(d.recoverWithin(), d.quiet, d.now)
	}
}

func (d *decision) isUnmet(check Check, required bool) bool {
	switch {
	case !required:
		d.excused = d.excused || check.Found != ""
	case check.Found == "":
		d.holding = max(d.holding, check.Since)
	}
	return required && check.Found != ""
}

func (d *decision) failing() bool {
	return len(d.end.Unmet)+len(d.end.Unavailable) > 0 || d.end.Differs
}

// recoverWithin is the plan's, or by default 10 s, twice the faults' length for back-offs, and the unavoidable waits.
// It also lasts until the next try of a pod that is seen to back off.
func (d *decision) recoverWithin() time.Duration {
	if d.Plan.RecoverWithin > 0 {
		return d.Plan.RecoverWithin + d.Lag
	}
	if d.isHopeless() {
		return d.Plan.Limit(lastWrites)
	}
	return d.usualRecovery()
}

// usualRecovery grows with the faults only up to a limit. Otherwise any doubling back-off would fit, however long the fault.
func (d *decision) usualRecovery() time.Duration {
	allowed := d.Plan.Limit(min(10*time.Second+2*d.Faults.Length, plan.OnlySlow)+d.Unavoidable) + d.Lag
	if !d.Faults.Lasting {
		allowed = max(allowed, min(d.RetryUntil-d.quiet, d.Plan.Scale(longestBackOff)))
	}
	return allowed
}

// longestBackOff ends the wait for a program that backs off for ever.
const longestBackOff = 90 * time.Second

// explainMargin ends a trial just after an operator's time to explain, so that the trace shows it to have run out.
const explainMargin = 5 * time.Millisecond

// left returns how much longer the trial has to go on as things stand.
func (d *decision) left() time.Duration {
	toRecover := d.Losses.Left(d.recoverWithin(), d.quiet, d.now)
	toSettle := d.holding + *d.Plan.Settle - d.now
	if d.Faults.Lasting {
		return d.leftUnderLastingFault(toRecover, toSettle)
	}
	switch {
	// The clean runs have no limit of the user's, so the comparison with them waits for as long as the programs work.
	case d.failing() && (d.Plan.RecoverWithin > 0 && len(d.end.Unmet)+len(d.end.Unavailable) > 0 || d.isHopeless()):
		return toRecover
	case d.failing():
		return max(toRecover, d.toRest())
	case d.Lingering:
		toSettle = max(toSettle, toRecover)
	}
	return max(toSettle, min(d.ProvenAt-d.now, toRecover), d.toFinishPending(), d.toRest())
}

func (d *decision) leftUnderLastingFault(toRecover, toSettle time.Duration) time.Duration {
	since := d.quiet
	if d.HeldUpSince != history.Forever {
		since = max(since, d.HeldUpSince)
	}
	toExplain := d.Losses.Left(d.Plan.ExplainWithin+explainMargin, since, d.now)
	switch {
	case d.failing():
		return max(toRecover, toExplain)
	case toSettle > 0:
		return toSettle
	case d.excused && d.HasOperators && d.Faults.Unfired:
		return max(toRecover, toExplain) // the operators get time to run into the fault
	case d.excused && d.HasOperators:
		return toExplain
	case d.Lingering:
		return toRecover
	}
	return 0
}

// toFinishPending returns the time left for what is under way. After a failed step nothing more is to be learned from it.
func (d *decision) toFinishPending() time.Duration {
	if !d.Pending || !d.Steps.AllSucceeded {
		return 0
	}
	return d.Losses.Left(d.usualRecovery()+d.Plan.Scale(d.PendingFor), d.quiet, d.now)
}

// toRest returns the time until nothing new has happened for long enough. An operator that has just got back to work
// has to be quiet for settle at least. Programs that never are get a limit.
func (d *decision) toRest() time.Duration {
	quietFor := d.RestAfter
	if d.BackAt > 0 {
		quietFor = max(quietFor, *d.Plan.Settle)
	}
	if quietFor == 0 {
		return 0
	}
	since := max(d.quiet, d.BackAt)
	return min(d.Losses.Left(d.Plan.Scale(quietFor), max(since, d.Activity), d.now), d.Losses.Left(d.Plan.Scale(plan.RestLimit(quietFor)), since, d.now))
}
