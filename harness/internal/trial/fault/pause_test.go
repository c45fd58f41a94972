package fault_test

import (
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("pause", func() {
	It("stops a program and its children, and lets them go on", func() {
		t := trialtest.Start(`faults: [{pause: waiter, from: BEGIN, until: END}]
operators:
  - name: waiter
    run: "sh -c 'echo $$; until [ -e ping ]; do sleep 0.01; done; touch pong'; exec sleep 600"
`)
		var said trace.Event
		Eventually(t.Events).WithArguments(trace.Log).Should(ContainElement(HaveField("Program", "waiter"), &said))
		t.Begin()
		// The beginning is recorded before the signal is sent. A shell shows as D if that stops its child during a vfork.
		Eventually(func() ([]byte, error) { return exec.Command("ps", "-o", "stat=", "-p", said.Message).Output() }).Should(MatchRegexp(`^\s*[TD]`))
		t.Touch("ping")
		Consistently(filepath.Join(t.Dir, "pong")).ShouldNot(BeAnExistingFile())
		t.End()
		Eventually(filepath.Join(t.Dir, "pong")).Should(BeAnExistingFile())
	})
})
