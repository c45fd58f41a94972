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

// rules is in the order in which findings are shown, apart from those of explains, which come last. The comment on each row, here
// and among the doubts and the excuses, is its entry in docs/reference.
var rules = []rule{
	// A check in `expect` does not come true in time.
	{converges, "unmet", unmetExpectations, "OBJECT does not become as expected"},
	// A gate is still running at its timeout.
	{converges, "gate-hangs", hangingGates, "PROGRAM hangs"},
	// A gate fails while no lasting fault is on. A Job is judged by its last attempt.
	{converges, "gate-fails", failingGates, "PROGRAM fails"},
	// The command of a `test` step fails, or is still running at its timeout, while no lasting fault is on.
	{converges, TestFails, failingTests, "the test OBJECT fails"},
	// A gate with `outcome: succeeds` fails under a lasting fault.
	{converges, "must-succeed", gatesThatHadToSucceed, "PROGRAM fails"},
	// An operator or a workload does not become ready for the steps, while no lasting fault is on.
	{converges, "not-ready", unreadyOperators, "PROGRAM does not become ready"},
	// One of Tardy's own steps cannot be done, while no lasting fault is on.
	{converges, "step-fails", failingSteps, "the step OBJECT fails"},
	// A workload whose pods run is not available in time, or a Job does not complete.
	{converges, "unavailable", unavailableWorkloads, "PROGRAM does not become available"},
	// A Ready pod refuses a connection to its Service, and a gate or one of Tardy's own writes fails for that.
	{converges, "ready-too-soon", podsReadyTooSoon, "PROGRAM is Ready before it listens"},
	// Only a warning: a restarted or cut-off operator does not lead, watch or make requests again, as it had before.
	{converges, "not-back", operatorsNotBack, "PROGRAM does not get back to work"},
	// A gate fails under a fault, and its last 20 lines do not name that.
	//
	// Of several faults it has to name one, and also each thing that it asked for by name and never got. A gate that never asked for
	// the thing may name the webhook, API or workload that it saw failing.
	{explains, "gate-silent", silentGates, "PROGRAM fails without saying why"},
	// A fault holds an operator up for `explainWithin`, and neither its output nor its Events and conditions name that.
	//
	// In explore this is only a warning, unless it asked for the thing by name and did not recover. An operator need not explain a
	// late object that is merely its work, a request that is still held or a restart of the server. A kubelet's Event explains a pod's
	// wait, and one operator may explain for another that only listed the thing. Nobody has to explain `stale`, `expire`, `silent`,
	// `rotate`, `rotateCA`, `pause`, `do` or a program's `kill`, and only a gate `rotateToken`.
	{explains, "operator-silent", silentOperators, "PROGRAM waits without saying for what"},
	// A condition still reports a fault that has ended. One that a clean run ends with too does not count.
	{explains, "lingering", lingeringConditions, "OBJECT goes on reporting the fault"},
	// A gate with `outcome: fails` exits 0.
	{honestExit, "must-fail", gatesThatHadToFail, "PROGRAM claims success"},
	// A gate exits 0 although one of its `guards` is false.
	{honestExit, "false-guard", falseGuards, "PROGRAM claims success too soon"},
	// A program other than a test prints a Go or Rust panic, even one that it recovers from.
	{honestExit, "panic", panics, "PROGRAM panics"},
	// A check in `always` is false after some change.
	{always, "broken", brokenInvariants, "an invariant of OBJECT is broken"},
	// An operator exits, or an init container fails, without an excuse.
	{restarts, "unexpected-exit", unexpectedExits, "PROGRAM exits"},
	// One request fails more than 50 times, with pauses that add up to less than a second. The limit is raised to what a standard work
	// queue would send for all the objects that the program watches.
	{backsOff, "hot-loop", hotLoops, "PROGRAM retries without a pause"},
	// An object that programs wrote differs from the clean runs', at the end or at a step that waits for rest.
	//
	// A difference in its existence, spec, data, finalizers or readiness is a finding, and one in the rest of its metadata or status a
	// warning. So is all but a leftover object, if the steps deleted everything that they had applied while a fault kept the
	// programs from finishing it. What differs between the clean runs is left out, as are Events, Leases, times, keys and what only records that there
	// was trouble. UIDs, addresses and made-up names are compared by their origin. The rule does not apply under a lasting fault, or
	// after a failed step.
	{sameEnd, "differs", differences, "OBJECT ends up otherwise than in a clean run"},
	// A program deletes an object that every clean run ends with, even if it makes it again. This is only a warning unless that is a
	// Secret, a ConfigMap, a Service, a claim, a volume, a workload, a namespace or a CRD. Pods and Jobs are left out.
	{noHarm, string(trace.Deletes), harmsOf(trace.Deletes), "PROGRAM deletes OBJECT"},
	// A program replaces a Service's address from a load balancer, or a random value in a Secret that the clean runs write once. In a
	// ConfigMap, or a Secret that had a certificate before the steps, this is only a warning. A value that is over 2 minutes old may be renewed.
	{noHarm, string(trace.Replaces), harmsOf(trace.Replaces), "PROGRAM replaces a value in OBJECT"},
	// A program empties or changes such an address, a value in a Secret or a ConfigMap, or a workload's replicas, and restores it
	// later.
	{noHarm, string(trace.TakesBack), harmsOf(trace.TakesBack), "PROGRAM takes back for a while what it had written to OBJECT"},
	// A program has more objects with one generated name at once than in any clean run. Pods and Jobs are left out.
	{noHarm, string(trace.Duplicates), harmsOf(trace.Duplicates), "PROGRAM makes OBJECT twice"},
	// During a rollout, a program has more pods of one image and custom resource out of service at once than in any clean run.
	//
	// This needs `cluster.slowPods`, and counts only pods in which nothing runs, other than a Job's. Pods that no custom resource owns
	// count by their namespace. It does not apply if the clean runs never have a pod too few, as when new pods come up first, if a step deletes anything, under `unready`, or if a fault keeps the programs from seeing a point of rest.
	{noHarm, string(trace.Disrupts), harmsOf(trace.Disrupts), "PROGRAM takes too many pods in OBJECT out of service"},
	// A program makes an object for an owner that is gone. Since a cache may lag, this is only a warning unless it had itself written
	// to that owner during its deletion. This is the only rule of no-harm under a rotation, and none applies under a `do` fault.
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
