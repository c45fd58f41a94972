package cluster_test

import (
	"testing"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
)

func TestANameIsOwnedByWhoeverHadItFirst(t *testing.T) {
	theirs, ours := object.ConfigMaps.ID("default", "theirs"), object.ConfigMaps.ID("default", "ours")
	var ledger cluster.Ledger
	ledger.Wrote(ours, true)
	for _, replaced := range []object.ID{theirs, ours} {
		ledger.Existed(replaced)
		ledger.Wrote(replaced, false)
		ledger.Wrote(replaced, true)
	}
	created := ledger.Take()
	if created[theirs] || !created[ours] {
		t.Errorf("after both were replaced, these count as the trial's: %v", created)
	}
	ledger.Wrote(theirs, true)
	if !ledger.Owns(theirs) {
		t.Error("a name that was free when the next trial began does not count as that trial's")
	}
}
