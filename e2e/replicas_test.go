package e2e_test

import (
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness"
)

var _ = Describe("a fault in one pod", Ordered, ContinueOnFailure, func() {
	var o outcome

	BeforeAll(func() {
		needsContainers()
		o = run(root, "e2e/testdata/replicas/faults.yaml", "--seed", "1")
	})

	// podsWith returns the pod of each event of a type, in a trial that has passed.
	podsWith := func(scenario, kind string) (pods []string) {
		GinkgoHelper()
		t := o.trial(scenario)
		Expect(t.Verdict).To(Equal(harness.Pass), t.Story())
		for _, match := range regexp.MustCompile(`"type":"`+kind+`".*"pod":"([^"]+)"`).FindAllStringSubmatch(o.file(scenario, "trace.jsonl"), -1) {
			pods = append(pods, match[1])
		}
		return pods
	}

	It("kills the leader alone", func() {
		Expect(podsWith("leader", "exit")).To(Equal([]string{"web-1"}))
	})

	It("cuts off one replica, while the other gets through", func() {
		Expect(podsWith("cut-off", "miss")).To(HaveEach("web-0"))
	})

	It("has an evicted pod run until its successor does", func() {
		started := podsWith("evicted", "start")
		Expect(started).To(HaveLen(2))
		Expect(podsWith("evicted", "exit")).To(Equal(started[:1]))
		Expect(o.file("evicted", "web.log")).To(MatchRegexp(`(?s)up\n.*up\n.*stopping\n`))
	})

	It("evicts no pod of the same name in another namespace", func() {
		Expect(podsWith("evicted-namesake", "exit")).To(Equal([]string{"web-0"}))
	})
})
