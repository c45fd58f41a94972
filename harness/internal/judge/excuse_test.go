package judge

import (
	"testing"
	"time"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

const (
	noAnswer     = `Get "https://10.96.0.1:443/api?timeout=32s": context deadline exceeded`
	twoOperators = "operators: [{name: op, run: x}, {name: peer, run: x}]\n"
	rejected     = "faults: [{reject: {verb: create}}]\n"
	pair         = "faults: [{unserved: metrics.k8s.io/v1, until: never}, {kill: op}]\n"
)

func givesUp(s *story) *story { return s.exit("gate", 1, named).done().end() }

func rejectedWrite(s *story, lastWords string) *story {
	return s.begin(1, ca).start("gate").request("gate", "create", ca).missing(1, ca).reply(500, "").ended(1).exit("gate", 1, lastWords).done().end()
}

func missesInDiscovery(s *story, program string) *story {
	return s.request(program, "get", object.ID{}).missing(1, ca).reply(200, "")
}

func bystander(s *story) *story {
	s.operatorStarts(ca).add(trace.Event{Type: trace.FaultFired, Fault: 2})
	return missesInDiscovery(s, "op").pass(3 * time.Second).end()
}

var rerun = trace.Event{Type: trace.Rerun, Program: "gate"}

func unmetOut(e *trace.Event) { e.Unmet = []string{noOut} }

const exists = `configmaps "ca" already exists`

func createsTooLate(reply string) *story {
	return written().begin(1, ca).start("op").request("op", "create", ca).missing(1, ca).ended(1).reply(409, reply)
}

func mountsCA() *story {
	return written().add(trace.Event{Type: trace.Uses, Program: "op", Verb: trace.UseRequired, Object: ca}).start("op")
}

func leads() *story { return written().start("op").ask("op", "create", lease) }

func paused(s *story) *story {
	return s.begin(1, ca).add(trace.Event{Type: trace.FaultFired, Fault: 1, Program: "op"}).ended(1).exit("op", 1).end()
}

// operatorIsHit begins a fault in the operator, and starts a gate.
func operatorIsHit(s *story) *story {
	s.start("op").add(trace.Event{Type: trace.FaultBegin, Fault: 1, Program: "op"})
	return s.add(trace.Event{Type: trace.FaultFired, Fault: 1, Program: "op"}).start("gate")
}

// operatorIsRefused is operatorIsHit for a fault that fires by being missed.
func operatorIsRefused(s *story) *story {
	s.start("op").add(trace.Event{Type: trace.FaultBegin, Fault: 1, Program: "op"})
	return s.add(trace.Event{Type: trace.Miss, Fault: 1, Program: "op"}).start("gate")
}

// getsNoAnswer silences a program's connections, and has it exit half a minute later.
func getsNoAnswer(s *story, program, lastWords string) *story {
	s.start(program).add(trace.Event{Type: trace.FaultBegin, Fault: 1, Program: program})
	s.add(trace.Event{Type: trace.FaultFired, Fault: 1, Program: program, Subjects: []mention.Subject{mention.Connection("the server", "10.96.0.1")}})
	return s.ended(1).pass(32*time.Second).exit(program, 1, lastWords)
}

// listsInVain has an operator's list fail so many times, while another operator says its words.
func listsInVain(times int, words string) *story {
	s := explored().operatorStarts(ca).start("peer").say("peer", words)
	for range times {
		s.request("op", "list", all(ca)).missing(1, ca).with(func(e *trace.Event) { e.ByName = true }).reply(404, "")
	}
	return s.pass(3 * time.Second).end()
}

func waitsInVain(s *story, length time.Duration) *story {
	return s.sleep(length).exit("gate", 1, vague).done().end()
}

func seeksLease(s *story) *story {
	return s.add(trace.Event{Type: trace.Change, Object: lease, Lease: time.Minute, Holder: "old"}).ask("op", "get", lease)
}

const (
	killed    = anOperator + aGate + "faults: [{kill: op}]"
	silenced  = anOperator + aGate + "faults: [{silent: op}]"
	stopped   = anOperator + aGate + "faults: [{pause: op, until: {after: 5s}}]"
	restarted = anOperator + aGate + "faults: [{kill: kube-apiserver}]"
)

var excuseExamples = []example{
	{"a gate gives up at once", aGate + late, givesUp(explored().gateMisses()), "fail gate-fails", ""},
	{"a gate is only slow to give up", aGate + late, givesUp(explored().gateMisses().pass(2 * time.Second)), "fail gate-fails", ""},
	{"a gate sleeps and does not ask again", aGate + late, givesUp(explored().gateMisses().sleep(2 * time.Second)), "fail gate-fails", ""},
	{"a gate asks for something else", aGate + late, givesUp(explored().gateMisses().pass(time.Second).miss(1, "gate", key)), "fail gate-fails gate-silent", ""},
	{"a gate asks again", aGate + late, givesUp(explored().gateMisses().pass(time.Second).miss(1, "gate", ca)), "pass / out-of-patience", "outlasted"},
	{"that gate is under a fault that the user wrote", aGate + late, givesUp(written().gateMisses().pass(time.Second).miss(1, "gate", ca)), "fail gate-fails", ""},
	{"a gate asks again with no pause", aGate + late, givesUp(explored().gateMisses().lose(200*time.Millisecond).miss(1, "gate", ca)), "fail gate-fails", ""},
	{"a gate watches", aGate + late, givesUp(explored().begin(1, ca).start("gate").missInList("gate", "watch", ca).pass(time.Second)), "pass / out-of-patience", ""},
	{"a gate reads discovery twice", aGate + late,
		givesUp(missesInDiscovery(missesInDiscovery(explored().begin(1, ca).start("gate"), "gate").pass(time.Second), "gate")), "fail gate-fails", ""},
	{"a gate sleeps between two readings of discovery", aGate + late,
		givesUp(missesInDiscovery(missesInDiscovery(explored().begin(1, ca).start("gate"), "gate").sleep(time.Second), "gate")), "pass / out-of-patience", ""},
	{"a gate fails long after the fault", aGate + late, givesUp(explored().gateMisses().pass(time.Second).miss(1, "gate", ca).ended(1).pass(5 * time.Second)), "fail gate-fails", ""},
	{"a gate's own write fails", aGate + rejected, rejectedWrite(explored(), "cannot create configmap ca"), "pass / request-failed", ""},
	{"it does not say so", aGate + rejected, rejectedWrite(explored(), "oops"), "fail gate-fails gate-silent", ""},
	{"a gate is still waiting", aGate + lasting, explored().gateMisses().hang(named).done().end(), "pass / still-waiting", ""},
	{"it does not say for what", aGate + lasting, explored().gateMisses().hang().done().end(), "fail gate-hangs", ""},
	{"a gate's create is held", aGate + lasting + wantsOut, explored().begin(1, ca).start("gate").held("gate", ca).hang().done().end(noOut), "pass / still-waiting", ""},

	{"an operator's create is held", anOperator + wantsOut + lasting, written().operatorStarts(ca).held("op", ca).pass(3 * time.Second).end(), "pass", ""},
	{"that is under explore", anOperator + wantsOut + lasting, explored().operatorStarts(ca).held("op", ca).pass(3 * time.Second).end(), "pass", ""},
	{"its own timeout frees it", anOperator + wantsOut + lasting,
		written().operatorStarts(ca).held("op", ca).reply(0, "canceled").pass(3 * time.Second).end(), "fail operator-silent", ""},
	{"an operator's work has not arrived", anOperator + wantsOut + lasting, written().operatorStarts(widget).missInList("op", "watch", widget).pass(3 * time.Second).end(), "pass", ""},
	{"its input has not arrived", anOperator + wantsOut + lasting, written().operatorStarts(ca).missInList("op", "watch", ca).pass(3 * time.Second).end(), "fail operator-silent", ""},
	{"an operator's reason is followed by its stack", anOperator + lasting,
		written().begin(1, ca).start("op").miss(1, "op", ca).exit("op", 1, named, "main.main", "\t/src/main.go:9", "runtime.main", "\t/go/proc.go:2").end(), "pass / said-why", ""},
	{"an operator gives up after minutes", anOperator + lasting,
		written().begin(1, ca).start("op").miss(1, "op", ca).say("op", named).pass(2*time.Minute).exit("op", 1, vague).end(), "pass / said-why", ""},
	{"it never said for what", anOperator + lasting, written().begin(1, ca).start("op").miss(1, "op", ca).pass(2*time.Minute).exit("op", 1, vague).end(), "fail unexpected-exit", ""},
	{"it exits long after the fault", anOperator + late,
		written().begin(1, ca).start("op").miss(1, "op", ca).say("op", named).ended(1).pass(2*time.Minute).exit("op", 1, vague).end(), "fail unexpected-exit", ""},
	{"its work is whichever ConfigMaps have a label", anOperator + wantsOut + lasting,
		written().operatorStarts(ca).request("op", "list", all(ca)).missing(1, ca).with(func(e *trace.Event) { e.Selector = "guest" }).reply(200, "").pass(3 * time.Second).end(), "pass", ""},
	{"its work is a ConfigMap", anOperator + "expect: [{object: configmaps/default/ca}]\n" + lasting,
		written().operatorStarts(ca).missInList("op", "watch", ca).pass(3 * time.Second).end(), "pass", ""},
	{"an operator's list fails once, and another explains", twoOperators + wantsOut + lasting, listsInVain(1, named), "pass", ""},
	{"it tries that again", twoOperators + wantsOut + lasting, listsInVain(2, named), "fail operator-silent", ""},
	{"nobody explains", twoOperators + wantsOut + lasting, listsInVain(1, "working"), "fail operator-silent", ""},
	{"an operator saw one fault of a pair in discovery", anOperator + wantsOut + pair, bystander(explored()), "pass ? operator-silent", ""},
	{"the user wrote that pair", anOperator + wantsOut + pair, bystander(written()), "fail operator-silent", ""},

	{"a gate is cut off, and says so", aGate + "faults: [{outage: gate}]", givesUp(explored().gateMisses()), "pass / request-failed", ""},
	{"it says only that it timed out", aGate + "faults: [{outage: gate}]", explored().gateMisses().exit("gate", 1, vague).done().end(), "fail gate-fails gate-silent", ""},
	{"the user wrote that outage", aGate + "faults: [{outage: gate}]", givesUp(written().gateMisses()), "fail gate-fails", ""},
	{"a gate waits for an operator whose connections are silent", silenced, waitsInVain(operatorIsHit(explored()), 6*time.Second), "pass / operator-away", ""},
	{"it waits for longer than that takes to notice", silenced, waitsInVain(operatorIsHit(explored()).ended(1), 7*time.Minute), "fail gate-fails", ""},
	{"it does not wait at all", silenced, waitsInVain(operatorIsHit(explored()), 0), "fail gate-fails", ""},
	{"the user wrote that silence", silenced, waitsInVain(operatorIsHit(written()), 6*time.Second), "fail gate-fails", ""},
	{"a gate waits for a paused operator", stopped, waitsInVain(operatorIsHit(explored()), 3*time.Second), "pass / operator-away", ""},
	{"that went on long ago", stopped, waitsInVain(operatorIsHit(explored()).pass(5*time.Second).ended(1), time.Minute), "fail gate-fails", ""},
	{"a gate waits for a killed leader", killed, waitsInVain(seeksLease(operatorIsHit(explored()).ended(1)), 6*time.Second), "pass / operator-away", ""},
	{"the killed operator needs no lease", killed, waitsInVain(operatorIsHit(explored()).ended(1), 6*time.Second), "fail gate-fails", ""},
	{"a gate waits for an operator that is refused again and again", anOperator + aGate + "faults: [{reject: {verb: create}, until: {missed: 4}}]",
		waitsInVain(operatorIsRefused(explored()), 3*time.Second), "pass / operator-away", ""},
	{"it was refused once", anOperator + aGate + rejected, waitsInVain(operatorIsRefused(explored()).ended(1), 3*time.Second), "fail gate-fails", ""},
	{"a gate waits for an operator whose write is held", anOperator + aGate + "faults: [{hold: {verb: create}}]",
		waitsInVain(operatorIsRefused(explored()), 3*time.Second), "pass / operator-away", ""},
	{"a gate waits for an operator to reconnect", restarted, waitsInVain(operatorIsHit(explored()).ended(1), 6*time.Second), "pass / operator-away", ""},
	{"that has had time to", restarted, waitsInVain(operatorIsHit(explored()).ended(1), time.Minute), "fail gate-fails", ""},
	{"the server is still down", restarted, waitsInVain(operatorIsHit(explored()), time.Second), "fail gate-fails", ""},
	{"an operator waits for the server to restart", anOperator + wantsOut + "faults: [{kill: kube-apiserver}]",
		written().operatorStarts(ca).missInList("op", "watch", ca).pass(3 * time.Second).ended(1).end(), "pass", ""},
	{"that never comes back", anOperator + wantsOut + "faults: [{kill: kube-apiserver, until: never}]",
		written().operatorStarts(ca).missInList("op", "watch", ca).pass(3 * time.Second).end(), "fail operator-silent", ""},
	{"an operator exits with its old token", anOperator + "faults: [{rotateToken: op}]", paused(written().start("op")), "pass / new-credentials", ""},
	{"it has started with the new one", anOperator + "faults: [{rotateToken: op}]",
		written().begin(1, ca).add(trace.Event{Type: trace.FaultFired, Fault: 1}).ended(1).start("op").exit("op", 1).end(), "fail unexpected-exit", ""},
	{"a leader's connections go silent", anOperator + "faults: [{silent: op}]", paused(leads().pass(10 * time.Second)), "pass / lost-lease", ""},
	{"an operator exits since a request got no answer", anOperator + "faults: [{silent: op}]", getsNoAnswer(written(), "op", noAnswer).end(), "pass / said-why", ""},
	{"it says only that its time is up", anOperator + "faults: [{silent: op}]", getsNoAnswer(written(), "op", vague).end(), "fail unexpected-exit", ""},
	{"a gate's request gets no answer", aGate + "faults: [{silent: gate}]", getsNoAnswer(explored(), "gate", noAnswer).done().end(), "pass / request-failed", ""},
	{"it need not know why it timed out", aGate + "faults: [{silent: gate}]", getsNoAnswer(explored(), "gate", vague).done().end(), "fail gate-fails", ""},
	{"an operator is killed", anOperator, written().start("op").exit("op", 137).with(func(e *trace.Event) { e.Fault = 1 }).end(), "pass / killed", "the plan killed it"},
	{"an operator's pod is deleted", anOperator, written().start("op").exit("op", 0).with(func(e *trace.Event) { e.Message = "deleted" }).end(), "pass / pod-ended", "deleted"},
	{"an operator's mount changes", anOperator, written().start("op").add(trace.Event{Type: trace.Mount, Program: "op"}).exit("op", 0).end(), "pass / mount-changed", ""},
	{"it has written what it mounts", anOperator, mountsCA().ask("op", "update", ca).exit("op", 0).end(), "pass / mount-changed", "it had written"},
	{"it has written something else", anOperator, mountsCA().ask("op", "update", lease).exit("op", 0).end(), "fail unexpected-exit", ""},
	{"it has written that and fails", anOperator, mountsCA().ask("op", "update", ca).exit("op", 1).end(), "fail unexpected-exit", ""},
	{"it changed before the start", anOperator, written().add(trace.Event{Type: trace.Mount, Program: "op"}).start("op").exit("op", 0).end(), "fail unexpected-exit", ""},
	{"a leader is paused", anOperator + "faults: [{pause: op}]", paused(leads().pass(10 * time.Second)), "pass / lost-lease", ""},
	{"it has missed no renewal", anOperator + "faults: [{pause: op}]", paused(leads().pass(2 * time.Second)), "fail unexpected-exit", ""},
	{"it panics after its mount has changed", anOperator,
		written().start("op").add(trace.Event{Type: trace.Mount, Program: "op"}).say("op", "panic: boom", "goroutine 1 [running]:").exit("op", 2).end(), "fail panic unexpected-exit", ""},
	{"an excused gate is run again in vain", silenced + "\n" + wantsOut,
		waitsInVain(operatorIsHit(explored()).sleep(time.Second).exit("gate", 1).pass(time.Second).add(rerun).start("gate"), 6*time.Second).with(unmetOut),
		"fail unmet gate-fails / operator-away", ""},
	{"it succeeds", silenced, operatorIsHit(explored()).sleep(time.Second).exit("gate", 1).add(rerun).start("gate").exit("gate", 0).done().end(), "pass / operator-away", "no finding"},
	{"an excused gate leaves its work undone", aGate + rejected + wantsOut, rejectedWrite(explored().check("expect[0]", noOut), named).with(unmetOut), "pass / request-failed", ""},
	{"that was to hold despite faults", aGate + rejected + "expect: [{object: configmaps/default/out, despiteFaults: true}]",
		rejectedWrite(explored().check("expect[0]", noOut), named).with(unmetOut), "fail unmet / request-failed", ""},
	{"one without a lease is", anOperator + "faults: [{pause: op}]", paused(written().start("op")), "fail unexpected-exit", ""},
	{"an operator repeats why its held create was refused", anOperator + late, createsTooLate(exists).exit("op", 1, "cannot go on: "+exists).end(), "pass / said-why", ""},
	{"the server had said something else", anOperator + late, createsTooLate("denied").exit("op", 1, "cannot go on: "+exists).end(), "fail unexpected-exit", ""},
	{"an operator exits naming what it lacks", anOperator + late, written().begin(1, ca).start("op").miss(1, "op", ca).exit("op", 1, named).end(), "pass / said-why", ""},
	{"it named that long before", anOperator + late, written().begin(1, ca).start("op").miss(1, "op", ca).exit("op", 1, named, "a", "b", "c").end(), "fail unexpected-exit", ""},
}

func TestExcuses(t *testing.T) { check(t, excuseExamples) }
