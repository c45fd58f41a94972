package judge

import (
	"testing"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

func TestARewindFiresOnlyWhenSomethingOldIsShown(t *testing.T) {
	const rewound = anOperator + "faults: [{rewind: op, to: {after: 1s}}]"
	killed := func() *story {
		return written().start("op").begin(1, ca).add(trace.Event{Type: trace.FaultFired, Fault: 1, Program: "op"})
	}
	check(t, []example{
		{"it is only killed", rewound, killed().ended(1).end(), "inconclusive / never-missed", "no program ran into"},
		{"it lists the past", rewound, killed().missInList("op", "list", ca).ended(1).end(), "pass", ""},
	})
}

func TestAnExitSaysWhichFaultWasLeftUnnamed(t *testing.T) {
	check(t, []example{
		{"it ran into one", anOperator + late, written().operatorStarts(ca).miss(1, "op", ca).exit("op", 1, vague).ended(1).end(), "fail unexpected-exit", "which it did not name"},
		{"it ran into none", anOperator, written().start("op").exit("op", 1, vague).end(), "fail unexpected-exit", "nothing in the plan explains"},
	})
}

func TestLookingTwiceAtATerminatingNamespaceIsNoWaiting(t *testing.T) {
	const lingers = aGate + "faults: [{lingers: namespaces/demo}]"
	namespace := object.Namespaces.ID("", "demo")
	look := func(s *story) *story { return s.request("gate", "get", namespace).missing(1, namespace).reply(200, "") }
	begun := func() *story { return look(explored().begin(1, namespace).start("gate")) }
	fails := func(s *story) *story {
		return look(s).exit("gate", 1, "namespace demo is terminating").done().ended(1).end()
	}
	check(t, []example{
		{"it goes straight on", lingers, fails(begun().pass(time.Second)), "fail gate-fails", ""},
		{"it sleeps in between", lingers, fails(begun().sleep(time.Second)), "pass / out-of-patience", ""},
	})
}
