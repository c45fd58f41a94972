package harness

import (
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/session"
)

// The parts of a result. They are saved as JSON, and docs/reference/results.md describes every field.
type (
	// Result is a run, as result.json has it: its Trials, and by command an Exploration, Replay, Shrunk or Report.
	Result = result.Result
	// Trial is one scenario run with one seed: its Verdict, Findings, Reasons, Notes, Timeline and Dir.
	Trial = result.Trial
	// Verdict is what came of a trial.
	Verdict = result.Verdict
	// Finding is what a Judge holds against the programs. Its ID is the same for the same flaw in every trial.
	Finding = result.Finding
	// Moment is a line of a trial's timeline.
	Moment = result.Moment
	// Departure is how a program behaved otherwise in a failing Trial than in a clean run.
	Departure = result.Departure
	// Exploration is what Explore learned, tried and found.
	Exploration = result.Exploration
	// Flaw is one cause of findings: its smallest Trial, and the Scenario file that shows it.
	Flaw = result.Flaw
	// Warning is something true and probably harmless that Explore saw, with its Plans.
	Warning = result.Warning
	// Coverage counts Explore's plans of one kind.
	Coverage = result.Coverage
	// Likeness is an Exploration's Like: the Clues in a log, and the Matches of it.
	Likeness = result.Likeness
	// Clue is one of Kubernetes' errors in a log, and the plans that it put first.
	Clue = result.Clue
	// Match is a trial that fails with a log's own complaints, which its Lines set side by side.
	Match = result.Match
	// LinePair is a complaint as the log has it, and as a trial printed it.
	LinePair = result.LinePair
	// Group is the failures that have the same findings.
	Group = result.Group
	// Period is a group's failures in one stretch of time.
	Period = result.Period
	// Explanation is a program's first message about a fault.
	Explanation = result.Explanation
	// Restart is an operator's exit.
	Restart = result.Restart
	// Known is what became of the entries of a knownFailure in one trial.
	Known = result.Known
	// KnownFinding is one that was given as known, and whether it showed.
	KnownFinding = result.KnownFinding
	// PlanOutcome is what came of one of Explore's plans.
	PlanOutcome = result.PlanOutcome
	// Blame says whose flake a failing test is.
	Blame = result.Blame
	// RunInfo is a Result's Run, which tells one run from another.
	RunInfo = result.Run
	// ReplayInfo is a Result's Replay: how often the same came of a trial.
	ReplayInfo = result.Replay
	// ReportInfo is a Result's Report: the groups of failures, and what is missing.
	ReportInfo = result.Report
)

// The verdicts.
const (
	// Pass means that every fault fired and no judge found anything.
	Pass = result.Pass
	// Fail means that a judge found something.
	Fail = result.Fail
	// Inconclusive means that a fault never fired, or that the trial ran out of time or of CPU.
	Inconclusive = result.Inconclusive
	// Error means that the trial could not be carried out.
	Error = result.Error
)

// DefaultOut is the folder for results when none is given, and DefaultReportOut that for a merge.
const (
	DefaultOut       = result.DefaultOut
	DefaultReportOut = session.DefaultReportOut
)

// Condensed returns findings for people to read, with one for all the fields in which an object differs.
func Condensed(findings []Finding) []Finding { return result.Condensed(findings) }
