//go:build kind

package kind_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"github.com/tardy/tardy/harness/provider"
	"github.com/tardy/tardy/harness/scenario"
	"github.com/tardy/tardy/internal/kubelettest"
)

// kubeletSpecs holds a real kubelet to what Tardy's stand-in is held to.
func kubeletSpecs() {
	kubelettest.Specs(func() *rest.Config {
		shell(Default, "docker image inspect "+kubelettest.Image+" || docker pull "+kubelettest.Image)
		tardy := provider.New(scenario.Scenario{Name: "kubelet", Cluster: scenario.Cluster{Type: scenario.KindCluster, Images: []string{kubelettest.Image}}})
		Expect(tardy.Create(context.Background())).Error().To(Succeed())
		DeferCleanup(func() error { return tardy.Destroy(context.Background()) })
		return tardy.KubernetesRestConfig()
	})
}
