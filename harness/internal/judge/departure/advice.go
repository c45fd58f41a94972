package departure

import (
	"fmt"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// patterns are the known kinds of flaw. Each returns the usual fix only if the traces show all of its signs, and otherwise "".
var patterns = []func(*comparison) string{
	(*comparison).readyTooSoon,
	(*comparison).keepsOldCertificate,
	(*comparison).createsTwice,
	(*comparison).deletesOnError,
	(*comparison).goesOnWithout,
	(*comparison).dropsError,
	(*comparison).neverComesBack,
	(*comparison).overwrites,
	(*comparison).trustsCache,
	(*comparison).doesNotResume,
}

func (c *comparison) advice() string {
	// A crash explains all that the program then leaves undone.
	if c.hasCrashed() {
		return ""
	}
	for _, pattern := range patterns {
		advice := pattern(c)
		if advice != "" {
			return advice
		}
	}
	return ""
}

func (c *comparison) has(rule string) bool {
	return slices.ContainsFunc(c.findings, func(f result.Finding) bool { return f.Rule == rule })
}

func (c *comparison) hasCrashed() bool { return c.has("panic") || c.has("unexpected-exit") }

// harmful returns the change that was made only here to what a finding is about, or nil.
func (c *comparison) harmful() *act {
	if len(c.extra) == 0 || !c.extra[0].stored || !c.concerns(c.extra[0].act) || c.extra[0].Subresource != "" {
		return nil
	}
	return c.extra[0].act
}

// undone returns the first change that an operator left out, of those that matter most, or nil.
func (c *comparison) undone() *act {
	if len(c.missing) == 0 || !c.missing[0].stored || !c.Roles.IsOperator(c.program) {
		return nil
	}
	return c.missing[0].act
}

func (c *comparison) readyTooSoon() string {
	if !c.has("ready-too-soon") || c.here.first(0, func(a *act) bool { return a.Type == trace.Unanswered }) == nil {
		return ""
	}
	return "Do not report Ready before the server listens: let the readiness probe check that port, as controller-runtime's StartedChecker does for a webhook."
}

func (c *comparison) keepsOldCertificate() string {
	isRotated := len(c.Faults) == 1 && c.Faults[0].Spec.Rotate != ""
	isUnmet := false
	for i, expected := range c.Plan.Expect {
		check := c.Checks[fmt.Sprintf("expect[%d]", i)]
		isUnmet = isUnmet || expected.TLS != "" && check != nil && check.Failed
	}
	if !isRotated || !isUnmet || c.at.Type != trace.Mount {
		return ""
	}
	return "Load the certificate again when its files change, as controller-runtime's certwatcher does, and not only at the start."
}

func (c *comparison) createsTwice() string {
	again := c.harmful()
	if c.at.miss == nil || !c.at.stored || !c.at.failed() || again == nil || again.Verb != "create" || again.name != c.at.name {
		return ""
	}
	return "A create whose reply is lost may have been stored: give the object a fixed name, or look for it before you create it again."
}

// refused reports whether the departure is a request that a fault made fail once, and that changed nothing.
func (c *comparison) refused() bool {
	return c.family(c.at.miss) == faultkind.Failure && c.at.failed() && !c.at.stored
}

func (c *comparison) repeated(a *act) *act {
	return c.here.first(a.Seq+1, func(later *act) bool { return later.name == a.name })
}

func (c *comparison) deletesOnError() string {
	harm := c.harmful()
	if !c.refused() || harm == nil || harm.Verb != "delete" || harm.target != c.at.target {
		return ""
	}
	return fmt.Sprintf("Return the error of the %s and try again, in place of deleting the object: such an error may pass.", c.at.Verb)
}

func (c *comparison) goesOnWithout() string {
	if !c.refused() || !c.at.Reads() {
		return ""
	}
	next := c.here.first(c.at.Seq+1, func(a *act) bool { return a.name == c.at.name || a.stored && c.concerns(a) && a.Subresource == "" })
	if next == nil || !next.stored {
		return ""
	}
	return fmt.Sprintf("Return the error of %s: it goes on to %s without having read that.", c.at.name, next.name)
}

// dropsError is a write that a fault made fail, that the program never makes again, and that a clean run has.
func (c *comparison) dropsError() string {
	if c.undone() == nil {
		return ""
	}
	dropped := c.here.first(c.since, func(a *act) bool {
		return a.miss != nil && a.failed() && !a.stored && !a.Reads() && c.repeated(a) == nil &&
			slices.ContainsFunc(c.missing, func(d difference) bool { return d.name == a.name })
	})
	switch {
	case dropped == nil && c.refused() && !c.at.Reads() && c.isGivenUp(c.at) && c.concerns(c.at):
		dropped = c.at
	case dropped == nil:
		return ""
	}
	return fmt.Sprintf("Return the error, or queue the work again until it succeeds: the program gives up on %s.", dropped.name)
}

// isGivenUp reports whether a refused request never comes again, or comes only while the fault is on, which then ends.
func (c *comparison) isGivenUp(a *act) bool {
	gotPast := c.here.first(a.Seq+1, func(later *act) bool { return later.name == a.name && later.miss == nil })
	return c.repeated(a) == nil || gotPast == nil && c.FaultOf(a.miss).End != nil
}

// neverComesBack is an operator that changes nothing more once what it was waiting for has happened.
func (c *comparison) neverComesBack() string {
	miss := c.at.miss
	if c.at.Type == trace.Miss {
		miss = c.at.Event
	}
	if c.undone() == nil || c.family(miss) == "" || !miss.Reads() || len(miss.Subjects) == 0 {
		return ""
	}
	fault, awaited := c.FaultOf(miss), miss.Subjects[0].Label
	isLate := fault.Spec.Late != nil || fault.Spec.Reorder != nil || fault.Spec.Incomplete != ""
	isInTheWay := fault.Traits.Family == faultkind.SlowDeletion && c.undone().Verb == "create" && c.undone().target.String() == awaited
	isBack := func(a *act) bool { return a.stored || a.Verb == "get" && a.target.String() == awaited }
	if !isLate && !isInTheWay || fault.End == nil || c.here.first(fault.End.Seq, isBack) != nil {
		return ""
	}
	isWatched := c.here.first(0, func(a *act) bool { return a.Verb == "watch" && a.Object.Resource == miss.Object.Resource }) != nil
	switch {
	case isInTheWay:
		return fmt.Sprintf("Keep trying, with a back-off, until %s is gone, or let its deletion queue the work again.", awaited)
	case isWatched:
		return fmt.Sprintf("Let the arrival of %s queue whatever needs it, or retry until it is there: its kind is watched, but no work follows.", awaited)
	}
	return fmt.Sprintf("Watch what you read, or retry until it is there: nothing tells the program that %s has come.", awaited)
}

// overwrites is an edit that was held while a step changed the cluster, and then stored, after which its object is wrong.
func (c *comparison) overwrites() string {
	held := c.at
	if held.miss == nil || held.Verb != "update" && held.Verb != "patch" || !c.concerns(held) || c.undone() != nil {
		return ""
	}
	fault := c.FaultOf(held.miss)
	if fault.Spec.Hold == nil || fault.Spec.Reply || fault.End == nil || !c.hasStepBetween(held.Seq, fault.End.Seq) {
		return ""
	}
	return fmt.Sprintf("Send the resourceVersion that you read with %s, as MergeFromWithOptimisticLock does, and read again after a conflict: somebody else wrote first.", held.name)
}

// hasStepBetween reports whether a step changed the cluster between two events.
func (c *comparison) hasStepBetween(from, to int64) bool {
	return slices.ContainsFunc(c.here.events[:to], func(e trace.Event) bool {
		return e.Seq > from && e.Type == trace.StepEnd && c.Plan.ChangesCluster(e.Check)
	})
}

func (c *comparison) trustsCache() string {
	harm := c.harmful()
	if harm == nil || !slices.ContainsFunc(c.Faults, func(f *history.Fault) bool {
		return isStale(f.Spec) && f.OnDuring(harm.Seq, harm.Seq) && len(f.HitsBy(c.program, harm.Seq)) > 0
	}) {
		return ""
	}
	return fmt.Sprintf("Ask the API server, and not the cache, before you %s: the cache was behind then.", harm.name)
}

func isStale(f scenario.Fault) bool { return f.Kind() == "stale" || f.Kind() == "rewind" }

// doesNotResume is an operator that is back from a restart, and leaves undone what a finding is about.
func (c *comparison) doesNotResume() string {
	undone := c.undone()
	if !c.wasStopped() || undone == nil || !c.concerns(undone) || len(c.Away()) > 0 {
		return ""
	}
	back := c.here.first(c.at.Seq, func(a *act) bool { return a.Type == trace.Start })
	if back == nil {
		return ""
	}
	hasMissedStep := c.hasStepBetween(c.at.Seq, back.Seq)
	before := c.interrupted()
	switch {
	case hasMissedStep && c.here.first(back.Seq, func(a *act) bool { return a.stored && c.concerns(a) }) == nil:
		return "At the start, compare every object with what it should be: no event tells of what changed while the program was down."
	case !hasMissedStep && before != nil:
		return fmt.Sprintf("A restart can come between any two writes: decide whether to %s by what the cluster has, not by memory or by the write before; or swap the two.", undone.name)
	}
	return ""
}
