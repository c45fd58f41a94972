package spec

import (
	"fmt"
	"slices"
	"strings"

	"github.com/onsi/gomega/types"

	"github.com/tardy/tardy/harness"
	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/suite"
	"github.com/tardy/tardy/harness/scenario"
)

// matcher is about a harness.Trial. One that is inconclusive matches neither it nor its negation.
type matcher struct {
	wanted  string
	matches func(harness.Trial) bool
}

func (m matcher) Match(actual any) (bool, error) {
	t, ok := actual.(harness.Trial)
	if !ok {
		return false, fmt.Errorf("this matcher needs a harness.Trial, not a %T", actual)
	} else if t.Verdict != harness.Pass && t.Verdict != harness.Fail {
		return false, fmt.Errorf("the trial proves nothing:\n%s", suite.Describe(t))
	}
	return m.matches(t), nil
}

func (m matcher) FailureMessage(actual any) string {
	t, _ := actual.(harness.Trial)
	return fmt.Sprintf("Expected the trial to %s:\n%s", m.wanted, suite.Describe(t))
}

func (m matcher) NegatedFailureMessage(actual any) string {
	t, _ := actual.(harness.Trial)
	return fmt.Sprintf("Expected the trial not to %s:\n%s", m.wanted, suite.Describe(t))
}

func failedBy(t harness.Trial, judge string) bool {
	return slices.ContainsFunc(t.Findings, func(f harness.Finding) bool { return f.Judge == judge })
}

// Pass matches a trial whose verdict is pass.
func Pass() types.GomegaMatcher {
	return matcher{"pass", func(t harness.Trial) bool { return t.Verdict == harness.Pass }}
}

// Converge matches a trial in which every fault fired and the converges judge found nothing, whatever the others did.
func Converge() types.GomegaMatcher {
	return matcher{"converge", func(t harness.Trial) bool {
		return !failedBy(t, "converges") && len(t.Doubts) == 0
	}}
}

// FailBy matches a trial in which the judge found something. It panics for a name that is no judge's.
func FailBy(judge string) types.GomegaMatcher {
	if !slices.Contains(scenario.Judges(), judge) {
		panic(fmt.Sprintf("there is no judge %q%s", judge, input.Suggest(judge, scenario.Judges())))
	}
	return matcher{"fail by " + judge, func(t harness.Trial) bool { return failedBy(t, judge) }}
}

// Explain matches a trial in which a program said what was wrong, and the explains judge found nothing.
// The fault is given by any part of its description, such as "configmaps/demo/ca".
func Explain(fault string) types.GomegaMatcher {
	return matcher{"explain " + fault, func(t harness.Trial) bool {
		return !failedBy(t, "explains") && slices.ContainsFunc(t.Explained, func(e result.Explanation) bool { return strings.Contains(e.Fault, fault) })
	}}
}

// RestartAsExpected matches a trial in which the operator exited, each time for a reason that the plan explains.
func RestartAsExpected(operator string) types.GomegaMatcher {
	return matcher{"restart " + operator + ", and only as expected", func(t harness.Trial) bool {
		own := slices.DeleteFunc(slices.Clone(t.Restarts), func(r result.Restart) bool { return r.Program != operator })
		return len(own) > 0 && !slices.ContainsFunc(own, func(r result.Restart) bool { return r.Expected == "" })
	}}
}
