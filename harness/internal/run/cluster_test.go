package run

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/host/skip"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/plan/preflight"
	"github.com/tardy/tardy/harness/internal/record/result"
)

func TestAHeldClockKeepsItsControlPlaneAndNeverJumpsWithServers(t *testing.T) {
	if skip.Available() != nil {
		t.Skip(skip.Available())
	}
	g := NewWithT(t)
	q := NewQueueInProcess(func(_, _ string) {})
	defer func() { g.Expect(q.Stop()).To(Succeed()) }()
	var err error
	q.Out, err = result.Open(t.TempDir())
	g.Expect(err).NotTo(HaveOccurred())
	pass := func(scenario string, holdsClock bool) {
		p := plantest.Draw(t, scenario, nil)
		inputs, err := preflight.Prepare(p)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(q.Run(t.Context(), Job{Plan: p, Inputs: inputs, HoldsClock: holdsClock})).To(HaveField("Verdict", result.Pass))
	}
	const skipping = "clock: skip\nsteps: [{run: sleep 20}]"

	pass(skipping, false)
	keeper := q.Cluster().Access().Keeper
	skipped := keeper.Skipped()
	pass("steps: [{run: sleep 1}]", true)
	g.Expect(q.Cluster().Access().Keeper).To(BeIdenticalTo(keeper))
	g.Expect(keeper.Skipped()).To(Equal(skipped))

	pass(skipping, false)
	g.Expect(keeper.Skipped()).To(BeNumerically(">", skipped))
}
