package judge

import (
	"testing"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

func refusal() trace.Event {
	return trace.Event{Type: trace.Refused, Object: pod, Failed: true, Message: "Tardy could not write the status"}
}

func idle() trace.Event {
	return trace.Event{Type: trace.IdlePod, Object: pod, Failed: true, Through: []object.ID{pod, job}}
}

func podIsHeldUp() *story {
	return written().begin(1, ca).add(trace.Event{Type: trace.Miss, Fault: 1, Program: "kubelet", Object: ca, Through: []object.ID{pod, job}}).ended(1).start("gate")
}

func watchesJob() *story { return written().start("gate").ask("gate", "watch", job) }

func silentWhileStarved() *story {
	return written().operatorStarts(ca).miss(1, "op", ca).lose(9 * time.Second)
}

var doubtExamples = []example{
	{"a gate hangs on a starved machine", aGate, written().start("gate").hang().with(wasStarved).done().end(), "inconclusive / starved", "gate hangs.*too busy"},
	{"an expectation is unmet on one", wantsOut, written().end(noOut).with(wasStarved), "inconclusive / starved", noOut},
	{"an operator has no time to speak", anOperator + wantsOut + lasting, silentWhileStarved().end(), "inconclusive / starved", "held up"},
	{"it has the time to ask again", anOperator + wantsOut + lasting, silentWhileStarved().miss(1, "op", ca).end(), "fail operator-silent", ""},
	{"a gate's own timeout runs out while the server is stopped", aGate, watchesJob().lose(6*time.Second).exit("gate", 1, vague).done().end(),
		"inconclusive / own-timeout", "lost 6s of its 6s"},
	{"a test's runs out after the fault", aTest + late, written().gateMisses().ended(1).ask("gate", "get", ca).lose(6*time.Second).exit("gate", 1).done().end(),
		"inconclusive / own-timeout", "lost 6s of its 6s"},
	{"a test's runs out while the fault is in the way", aTest + late, written().gateMisses().ask("gate", "get", ca).lose(6*time.Second).exit("gate", 1).done().end(), "fail test-fails", ""},
	{"a test is starved only in its setup", aTest + late,
		written().begin(1, ca).start("gate").lose(6*time.Second).miss(1, "gate", ca).ended(1).ask("gate", "get", ca).pass(time.Second).exit("gate", 1).done().end(), "fail test-fails", ""},
	{"it runs out on a quiet machine", aGate, watchesJob().pass(6*time.Second).exit("gate", 1, vague).done().end(), "fail gate-fails", ""},
	{"a gate that never waits fails on a starved machine", aGate, written().start("gate").ask("gate", "get", ca).lose(6*time.Second).exit("gate", 1).done().end(), "fail gate-fails", ""},
	{"a starved gate leaves its work undone", aGate + wantsOut, watchesJob().lose(6*time.Second).exit("gate", 1).done().end(noOut),
		"inconclusive / after-starved-step own-timeout", "gate had been cut short"},
	{"an operator never asks again, whatever the load", anOperator + aGate + wantsOut + late,
		watchesJob().begin(1, ca).start("op").miss(1, "op", ca).ended(1).lose(6*time.Second).exit("gate", 1, named).done().end(noOut), "fail unmet gate-fails", ""},
	{"an explanation may have been dropped", anOperator + wantsOut + lasting,
		written().operatorStarts(ca).miss(1, "op", ca).add(trace.Event{Type: trace.Dropped, Program: "op"}).pass(3 * time.Second).end(), "inconclusive / dropped-output", "left out"},
	{"the server refuses Tardy a pod's status", wantsOut, written().add(refusal()).end(noOut), "inconclusive / refused", "could not write the status"},
	{"it accepts that later", wantsOut, written().add(refusal()).add(trace.Event{Type: trace.Change, Object: pod}).end(noOut), "fail unmet", "^" + noOut + "$"},
	{"nothing depends on it", "", written().add(refusal()).end(), "pass", "could not write the status"},
	{"a gate waits for a Job in which nothing runs", aGate, watchesJob().add(idle()).hang().done().end(), "inconclusive / idle-pod", "jobs/default/hook can never end"},
	{"it waits for something else", aGate, watchesJob().add(idle()).ask("gate", "watch", widget).hang().done().end(), "fail gate-hangs", ""},
	{"the pod has been ended", aGate, watchesJob().add(idle()).add(trace.Event{Type: trace.IdlePod, Object: pod}).hang().done().end(), "fail gate-hangs", ""},

	{"a fault holds up a pod that nobody looks at", aGate + late, podIsHeldUp().exit("gate", 0).done().end(), "inconclusive / unwatched-pod", "only held up pods/default/hook"},
	{"a gate looks at its Job", aGate + late, podIsHeldUp().ask("gate", "watch", job).exit("gate", 0).done().end(), "pass", ""},
	{"a fault never begins", late, written().end(), "inconclusive / never-began", ""},
	{"nobody runs into a fault", late, written().begin(1, ca).end(), "inconclusive / never-missed", ""},
	{"a fault cannot be carried out", "faults: [{rotate: default/tls}]", written().begin(1, ca).end(), "inconclusive / not-carried-out", ""},
	{"the trial times out", "", written().end().with(timedOut), "inconclusive / trial-timeout", "timeout of 2m0s"},
}

func TestDoubts(t *testing.T) { check(t, doubtExamples) }

func TestOnlyLoadMakesATrialWorthRunningAgain(t *testing.T) {
	if !written().end(noOut).with(wasStarved).judged(t, wantsOut).Starved {
		t.Error("a starved trial is not marked")
	}
	if written().add(refusal()).end(noOut).judged(t, wantsOut).Starved {
		t.Error("a trial with a refusal is marked as starved")
	}
}
