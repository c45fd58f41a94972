package fault_test

import (
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("kill", func() {
	const writer = `
operators:
  - name: writer
    run: "[ -e done ] && exec sleep 600; touch done; kubectl create cm x -n demo; touch replied"
`
	exits := func(t *trialtest.Trial) func() []trace.Event {
		return func() []trace.Event { return t.Events(trace.Exit) }
	}

	DescribeTable("kills a program at its request, which it never sees answered", func(trigger string, committed bool) {
		t := trialtest.Start(demo + "faults: [{kill: writer, from: {" + trigger + ": {verb: create, name: x}}}]" + writer)
		Eventually(exits(t)).Should(ConsistOf(And(HaveField("Signal", "SIGKILL"), HaveField("Fault", 1))))
		Eventually(func() []trace.Event { return t.Events(trace.Response) }).Should(ContainElement(HaveField("Object.Name", "x")))
		Eventually(func() []trace.Event { return t.Events(trace.Start) }).Should(HaveLen(4))
		Expect(isStored("x")).To(Equal(committed))
		Expect(filepath.Join(t.Dir, "replied")).NotTo(BeAnExistingFile())
	}, Entry("before the server sees it", "request", false), Entry("after the commit", "response", true))

	It("sends another signal, and keeps the program down until it ends", func() {
		t := trialtest.Start("faults: [{kill: client, signal: TERM, from: BEGIN, until: END}]")
		starts := func() []trace.Event { return t.Events(trace.Start) }
		t.Begin()
		Eventually(exits(t)).Should(ConsistOf(HaveField("Signal", "SIGTERM")))
		Consistently(starts).Should(HaveLen(2))
		t.End()
		Eventually(starts).Should(HaveLen(3))
	})
})
