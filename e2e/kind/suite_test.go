//go:build kind

// This suite needs Docker. It runs from the repository's root, after make test-kind has built what it uses.
package kind_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/scenario"
)

const (
	syncerImage   = "tardy.invalid/syncer:test"
	backendsImage = "tardy.invalid/backends:test"
	// backendsArchive is how that image reaches the nodes.
	backendsArchive = "bin/static/backends.tar"
	out             = "tardy-out/kind"
)

// prepare calls begin and builds the backends' image, for the specs that need those.
var prepare func()

func TestKind(t *testing.T) {
	t.Setenv("TARDY_OUT", out)
	prepare = sync.OnceFunc(func() {
		shell(begin(t), "tar -C bin/static -c restrictor authzapi | docker import - "+backendsImage+" && docker save --output "+backendsArchive+" "+backendsImage)
	})
	RegisterFailHandler(Fail)
	// This only bounds a test that would otherwise hang.
	SetDefaultEventuallyTimeout(2 * time.Hour)
	SetDefaultEventuallyPollingInterval(time.Second)
	RunSpecs(t, "kind")
}

// One container keeps the order, so that the cluster of the package spec, which lasts to the suite's end, is the last.
var _ = Describe("the suite", func() {
	Describe("on the embedded cluster, the findings of", Label("embedded"), func() { sameSpecs(scenario.Embedded) })
	Describe("on kind,", Label("kind"), func() {
		Describe("tardy run", Label("command"), commandSpecs)
		Describe("tardy explore", Label("explore"), exploreSpecs)
		Describe("the kubelet", Label("kubelet"), Ordered, ContinueOnFailure, kubeletSpecs)
		Describe("the package spec", Label("spec"), faultSpecs)
		Describe("the findings of", Label("same"), func() { sameSpecs(scenario.KindCluster) })
	})
})

// begin builds the syncer's image. The test then fails if it leaves a container, deletes someone else's, or
// touches the user's kubeconfig.
func begin(t *testing.T) Gomega {
	t.Helper()
	g := NewWithT(t)
	kubeconfig := filepath.Join(t.TempDir(), "config")
	g.Expect(os.WriteFile(kubeconfig, []byte("# the user's own\n"), 0o600)).To(Succeed())
	t.Setenv("KUBECONFIG", kubeconfig)
	t.Setenv("TARDY_OUT", out)
	shell(g, "tar -C bin/static -c syncer | docker import - "+syncerImage)
	// To kind this is the node of a cluster, whose name looks like one of Tardy's.
	theirs := shell(g, "docker create --label io.x-k8s.kind.cluster=tardy-theirs --label io.x-k8s.kind.role=control-plane "+syncerImage+" /syncer")
	t.Cleanup(func() { shell(g, "docker rm "+theirs) })
	before := containers(g)
	t.Cleanup(func() {
		g.Expect(os.ReadFile(kubeconfig)).To(BeEquivalentTo("# the user's own\n"))
		g.Expect(containers(g)).To(Equal(before))
	})
	return g
}

func shell(g Gomega, line string) string {
	output, err := exec.Command("/bin/sh", "-c", line).CombinedOutput()
	g.ExpectWithOffset(1, err).NotTo(HaveOccurred(), "%s", output)
	return string(output)
}

func containers(g Gomega) string {
	return shell(g, "docker ps --all --quiet --filter label=io.x-k8s.kind.cluster")
}
