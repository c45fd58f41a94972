package harness

import "github.com/tardy/tardy/harness/internal/record/result"

// The parts of a result. They are saved as JSON, and docs/results.md describes every field.
type (
	// Result is a run, as result.json has it: its Trials, and by command an Exploration, Replay, Shrunk or Report.
	Result = result.Result
	// Trial is one scenario run with one seed: its Verdict, Findings, Reasons, Notes, Timeline and Dir.
	Trial = result.Trial
	// Verdict is what came of a trial.
	Verdict = result.Verdict
	// Finding is the Message that a Judge holds against the programs.
	Finding = result.Finding
	// Moment is a line of a trial's timeline.
	Moment = result.Moment
	// Exploration is what Explore learned, tried and found.
	Exploration = result.Exploration
	// Flaw is one cause of findings: its smallest Trial, and the Scenario file that shows it.
	Flaw = result.Flaw
	// Group is the failures that differ only in names, ids and times.
	Group = result.Group
)

// The verdicts.
const (
	// Pass means that every fault fired and no judge found anything.
	Pass = result.Pass
	// Fail means that a judge found something.
	Fail = result.Fail
	// Inconclusive means that a fault never fired, or the trial ran out of time.
	Inconclusive = result.Inconclusive
	// Error means that the trial could not be carried out.
	Error = result.Error
)

// DefaultOut is the folder for results when none is given, and DefaultReportOut that for a merge.
const (
	DefaultOut       = result.DefaultOut
	DefaultReportOut = "tardy-report"
)
