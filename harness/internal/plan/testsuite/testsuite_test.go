package testsuite_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/plan/testsuite"
)

func load(t *testing.T, command, only string, files map[string]string) (*testsuite.Store, *plan.Plan, error) {
	dir, _ := filepath.Abs("testdata")
	if files != nil {
		dir = "."
	}
	t.Setenv("TARDY_CACHE", t.TempDir())
	p := plantest.Draw(t, fmt.Sprintf("steps: [{name: e2e, test: %q, only: %q, dir: %q}]", command, only, dir), files)
	store := &testsuite.Store{}
	return store, p, store.Load(t.Context(), p, func(string, string) {})
}

// ran returns, for each test and under "" for the whole suite, what the lines say that begin with "ran".
func ran(t *testing.T, command string, files map[string]string) map[string]string {
	g := NewWithT(t)
	store, p, err := load(t, command, "", files)
	g.Expect(err).NotTo(HaveOccurred())
	said := map[string]string{}
	for _, test := range append(store.All()["e2e"].Tests, testsuite.Test{}) {
		step := p.Steps[0]
		step.Only = test.Name
		run := exec.Command("sh", "-c", store.Program(step).Run.Shell)
		run.Dir, run.Env = p.FolderOf(step.Program), append(run.Environ(), "CLUSTER=there")
		output, err := run.CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), string(output))
		said[test.Name] = strings.Join(regexp.MustCompile(`ran .*`).FindAllString(string(output), -1), "; ")
	}
	return said
}

func TestGoTest(t *testing.T) {
	g := NewWithT(t)
	g.Expect(ran(t, `SETTING='a b' go test -run 'One' ./plain`, nil)).To(Equal(map[string]string{
		"TestOne": "ran one with a b", "TestOneMore": "ran one more", "": "ran one with a b; ran one more",
	}))
	g.Expect(ran(t, `go test -tags tagged ./plain -skip "One$|More|Other"`, nil)).To(Equal(map[string]string{"TestOneTagged": "ran tagged", "": "ran tagged"}))
}

func TestGinkgo(t *testing.T) {
	g := NewWithT(t)
	got := ran(t, `go tool ginkgo -p --label-filter '!slow' --focus 'site|upgrade' specs`, nil)
	g.Expect(got[""]).To(And(ContainSubstring("ran start"), ContainSubstring("ran upgrade"), Not(ContainSubstring("ran slow"))))
	delete(got, "")
	g.Expect(got).To(Equal(map[string]string{
		"a [site] starts": "ran start", "a [site] starts again": "ran again", "an upgrade is refused": "ran refusal", "an upgrade in steps": "ran install; ran upgrade",
	}))
}

func TestChainsaw(t *testing.T) {
	standIn := `#!/bin/sh
case "$*" in *--no-cluster*)
  grep -q 'server: "http://127.0.0.1:' "$KUBECONFIG" || exit 9
  printf '%s\n' '- Using test file: (default)' 'Loading tests...' '- same (e2e/a)' '- same (e2e/b)' '- broken (e2e/c) - (no steps)' ;;
*) echo "ran $*" ;;
esac`
	NewWithT(t).Expect(ran(t, "./chainsaw test e2e", map[string]string{"chainsaw": standIn})).To(Equal(map[string]string{
		"same": "ran test e2e --no-color --shard-count=2 --shard-index=0", "same #2": "ran test e2e --no-color --shard-count=2 --shard-index=1", "": "ran test e2e",
	}))
}

func TestAnyOtherCommandIsOneTest(t *testing.T) {
	for _, command := range []string{"make test-e2e", "go test ./plain | tee log", "go vet && go test ./plain", "go test $PACKAGES", `go test "${work}"`, "go testify"} {
		store, p, err := load(t, command, "", nil)
		if err != nil || len(store.All()["e2e"].Tests) > 0 || store.Program(p.Steps[0]).Run.Shell != command {
			t.Errorf("%s: got %v, %v", command, store.All(), err)
		}
	}
}

func TestMistakes(t *testing.T) {
	for _, c := range [][3]string{
		{"go test ./missing", "", `(?s)steps\[0\].test: go test cannot build the tests.*missing`},
		{"go test ./plain -run Nothing", "", "the command selects no test"},
		{"go test ./plain", "TestOthr", `steps\[0\].only: there is no test "TestOthr".*TestOther`},
		{"make test", "TestOne", "the command is one test"},
		{"ginkgo --no-such-flag", "", "reading Ginkgo's flags"},
		{"chainsaw test --shard-count 2", "", "leave out Chainsaw's --shard-count"},
	} {
		_, _, err := load(t, c[0], c[1], nil)
		NewWithT(t).Expect(err).To(MatchError(MatchRegexp(c[2])), c[0])
	}
}
