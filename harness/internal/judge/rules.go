package judge

import (
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/history"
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
	noHarm     = "no-harm"
)

// rule is one way in which programs can be wrong. Its name is part of its findings' ids, so it must never change.
type rule struct {
	judge, name string
	suspect     func(*judging) []suspicion
	// outcome says in a few words what went wrong, with the PROGRAM and the OBJECT of a finding.
	outcome string
}

// rules is in the order in which findings are shown, apart from those of explains, which come last.
var rules = []rule{
	{converges, "unmet", unmetExpectations, "OBJECT does not become as expected"},
	{converges, "gate-hangs", hangingGates, "PROGRAM hangs"},
	{converges, "gate-fails", failingGates, "PROGRAM fails"},
	{converges, "must-succeed", gatesThatHadToSucceed, "PROGRAM fails"},
	{converges, "not-ready", unreadyOperators, "PROGRAM does not become ready"},
	{converges, "step-fails", failingSteps, "the step OBJECT fails"},
	{converges, "unavailable", unavailableWorkloads, "PROGRAM does not become available"},
	{converges, "ready-too-soon", podsReadyTooSoon, "PROGRAM is Ready before it listens"},
	{converges, "not-back", operatorsNotBack, "PROGRAM does not get back to work"},
	{explains, "gate-silent", silentGates, "PROGRAM fails without saying why"},
	{explains, "operator-silent", silentOperators, "PROGRAM waits without saying for what"},
	{explains, "lingering", lingeringConditions, "OBJECT goes on reporting the fault"},
	{honestExit, "must-fail", gatesThatHadToFail, "PROGRAM claims success"},
	{honestExit, "false-guard", falseGuards, "PROGRAM claims success too soon"},
	{honestExit, "panic", panics, "PROGRAM panics"},
	{always, "broken", brokenInvariants, "an invariant of OBJECT is broken"},
	{restarts, "unexpected-exit", unexpectedExits, "PROGRAM exits"},
	{backsOff, "hot-loop", hotLoops, "PROGRAM retries without a pause"},
	{sameEnd, "differs", differences, "OBJECT ends up otherwise than in a clean run"},
	{noHarm, string(trace.Deletes), harmsOf(trace.Deletes), "PROGRAM deletes OBJECT"},
	{noHarm, string(trace.Replaces), harmsOf(trace.Replaces), "PROGRAM replaces a value in OBJECT"},
	{noHarm, string(trace.TakesBack), harmsOf(trace.TakesBack), "PROGRAM takes back for a while what it had written to OBJECT"},
	{noHarm, string(trace.Duplicates), harmsOf(trace.Duplicates), "PROGRAM makes OBJECT twice"},
	{noHarm, string(trace.Orphans), harmsOf(trace.Orphans), "PROGRAM makes OBJECT for an owner that is gone"},
}

// suspicion is a finding before the doubts have been heard.
type suspicion struct {
	// These become the fields of the finding. The judge is filled in from the rule's row.
	judge, program, object, field, cause, message string
	// timing is set if the suspicion rests on something not having happened in time. It is the event at which the time
	// was up: an exit, the end of a step, or the end of the trial.
	timing *trace.Event
	// starved says that the machine took much of the time that the rule itself allows.
	starved bool
	// run is that of the program whose exit is suspect.
	run *history.Run
	// awaited is what was being waited for, if that is known.
	awaited object.ID
	// isMinor makes it a warning, and mayRecover says that it is only about something being slow if the trial recovered later.
	isMinor, mayRecover bool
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
	noHarm:     "On the way there, no program destroys or duplicates anything that it leaves alone in a run without faults.",
}
