package judge

import (
	"testing"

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
