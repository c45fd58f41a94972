package existing_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/cluster/existing"
)

const contexts = `
current-context: production
clusters:
  - {name: production, cluster: {server: "https://production.invalid"}}
  - {name: staging, cluster: {server: "https://staging.invalid/"}}
  - {name: gateway, cluster: {server: "https://gateway.invalid/clusters/7"}}
contexts:
  - {name: production, context: {cluster: production}}
  - {name: staging, context: {cluster: staging}}
  - {name: gateway, context: {cluster: gateway}}
  - {name: dangling, context: {cluster: gone}}
`

func useKubeconfig(t *testing.T, content string) {
	path := filepath.Join(t.TempDir(), "config")
	NewWithT(t).Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	t.Setenv("KUBECONFIG", path)
}

func TestTheNamedContextIsTakenAndNotTheCurrentOne(t *testing.T) {
	useKubeconfig(t, contexts)
	NewWithT(t).Expect(existing.Config("staging")).To(HaveField("Host", "https://staging.invalid/"))
}

func TestAContextThatCannotBeUsedIsBadInput(t *testing.T) {
	for _, test := range []struct{ kubeconfig, name, message string }{
		{contexts, "", "never takes the current one"},
		{contexts, "stagign", `no context "stagign"; did you mean "staging"?`},
		{contexts, "gateway", "behind a gateway, at /clusters/7"},
		{contexts, "dangling", "--context dangling: "},
		{"contexts: [", "staging", "--context: "},
	} {
		useKubeconfig(t, test.kubeconfig)
		NewWithT(t).Expect(existing.Config(test.name)).Error().To(And(MatchError(ContainSubstring(test.message)), Satisfy(input.IsError)))
	}
}
