package judge

import (
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// The judges, as scenario.Judges spells them.
const (
	converges  = "converges"
	explains   = "explains"
	honestExit = "honest-exit"
	always     = "always"
	restarts   = "restarts"
	backsOff   = "backs-off"
	sameEnd    = "same-end"
)

// rule is one way in which programs can be wrong. Its name is part of its findings' ids, so it must never change.
type rule struct {
	judge, name string
	suspect     func(*hearing) []suspicion
}

// rules is in the order in which findings are shown.
var rules = []rule{
	{converges, "unmet", unmetExpectations},
	{converges, "gate-hangs", hangingGates},
	{converges, "gate-fails", failingGates},
	{converges, "must-succeed", gatesThatHadToSucceed},
	{converges, "not-ready", unreadyOperators},
	{converges, "step-fails", failingSteps},
	{converges, "unavailable", unavailableWorkloads},
	{converges, "ready-too-soon", podsReadyTooSoon},
	{explains, "gate-silent", silentGates},
	{explains, "operator-silent", silentOperators},
	{explains, "lingering", lingeringConditions},
	{honestExit, "must-fail", gatesThatHadToFail},
	{honestExit, "false-guard", falseGuards},
	{honestExit, "panic", panics},
	{always, "broken", brokenInvariants},
	{restarts, "unexpected-exit", unexpectedExits},
	{backsOff, "hot-loop", hotLoops},
	{sameEnd, "differs", differences},
}

// suspicion is a finding before the doubts have been heard.
type suspicion struct {
	result.Finding
	// timing is set if the suspicion rests on something not having happened in time. It is the event at which the time
	// was up: an exit, the end of a step, or the end of the trial.
	timing *trace.Event
	// starved says that the machine took much of the time that the rule itself allows.
	starved bool
	// run is that of the program whose exit is suspect.
	run *run
	// awaited is what was being waited for, if that is known.
	awaited object.ID
}

// Purposes says what each judge asks of the programs, for those who read a report.
var Purposes = map[string]string{
	converges:  "The programs get their work done once the faults are over, and no gate hangs.",
	explains:   "A program that a fault holds up says what it is waiting for.",
	honestExit: "A gate exits 0 only if what it guards is true, and no program panics.",
	always:     "The scenario's invariants hold after every change.",
	restarts:   "An operator exits only for a reason that the plan explains.",
	backsOff:   "A program pauses before it repeats a request that failed.",
	sameEnd:    "The objects end up as they do in a run without faults.",
}
