package fault_test

import (
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("pause", func() {
	It("stops a program and its children, and lets them go on", func() {
		t := trialtest.Start(`faults: [{pause: waiter, from: BEGIN, until: END}]
operators:
  - name: waiter
    run: "(until [ -e ping ]; do sleep 0.01; done; touch pong); exec sleep 600"
`)
		t.Begin()
		t.Touch("ping")
		Consistently(filepath.Join(t.Dir, "pong")).ShouldNot(BeAnExistingFile())
		t.End()
		Eventually(filepath.Join(t.Dir, "pong")).Should(BeAnExistingFile())
	})
})
