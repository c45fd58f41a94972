package e2e_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness"
)

// makesFour is an operator that makes the ConfigMaps a to d, and begins again after a failure, other than of the one that it overlooks.
func makesFour(overlooked string) string {
	return header("s") + operator(fmt.Sprintf(`until (for n in a b c d; do [ -e ${work}/$n ] || { kubectl create cm $n && touch ${work}/$n; } || [ $n = %s ] || exit 1; done); do sleep 0.1; done; echo up; sleep 600`, overlooked),
		"ready: {log: ^up}") + "restAfter: 1s\nrecoverWithin: 2s\n"
}

var _ = Describe("screening faults in pools", Label("explore"), func() {
	BeforeEach(func(ctx SpecContext) { needsSkipping(ctx) })

	once := func(name string) string { return "reject create configmaps/default/" + name + " by op with 500" }
	explore := func(dir string, more ...string) (outcome, map[string]string) {
		o := do(dir, "explore", append([]string{"s.yaml", "--lives", "install", "--faults", "reject", "--budget", "1h", "--parallel", "1"}, more...)...)
		how := map[string]string{}
		for _, p := range o.Exploration.Plans {
			how[p.Faults] = p.Outcome + " " + p.How
		}
		return o, how
	}

	It("covers an operator that retries in one trial", func() {
		dir := folder(map[string]string{"s.yaml": makesFour("none")})
		o, how := explore(dir, "--quick", "--only", "op,cm/default")
		Expect(o.status).To(Equal(0), o.said)
		for _, name := range []string{"a", "b", "c", "d"} {
			Expect(how).To(HaveKeyWithValue(once(name), "passed pooled"), o.said)
		}
		Expect(o.Exploration.Pools).To(Equal(1))
		Expect(o.Exploration.Untried).To(BeEmpty())
	})

	It("does not screen a dropped error that the next fault's retry makes good", func() {
		o, how := explore(folder(map[string]string{"s.yaml": makesFour("b")}), "--quick", "--only", "cm/default")
		Expect(how).To(And(HaveKeyWithValue(once("a"), "passed pooled"), HaveKeyWithValue(once("b"), HavePrefix("failed"))), o.said)
		Expect(o.Exploration.Flaws).To(HaveExactElements(HaveField("Trial.Verdict", harness.Fail)))
		Expect(o.said).To(MatchRegexp(`unconfirmed: with reject create configmaps/default/b .*\n(.*\n)*confirmed: `))
	})
})
