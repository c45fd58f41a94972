//go:build kind

package kind_test

import (
	"context"
	"os"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/envfuncs"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/tardy/tardy/harness/provider"
	"github.com/tardy/tardy/harness/scenario"
)

func TestProvider(t *testing.T) {
	g := begin(t)
	config := envconf.New()
	logs := t.TempDir()
	tardy := provider.New(scenario.Scenario{
		Cluster: scenario.Cluster{Type: scenario.KindCluster},
		Faults:  []scenario.Fault{{Name: "ca", Late: &scenario.Target{Object: "configmaps/default/kube-root-ca.crt"}}},
	})
	ctx, err := envfuncs.CreateCluster(tardy, "races")(context.Background(), config)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(envfuncs.DestroyCluster("races")(ctx, config)).Error().To(Succeed()) })

	g.Expect(envfuncs.LoadImageToCluster("races", syncerImage)(ctx, config)).Error().To(Succeed())
	node := "$(kubectl get nodes --output 'jsonpath={.items[0].metadata.name}' --kubeconfig " + tardy.GetKubeconfig() + ")"
	g.Expect(shell(g, "docker exec "+node+" ctr --namespace k8s.io images list --quiet")).To(ContainSubstring(syncerImage))

	getsCA := func(outcome types.GomegaMatcher) features.Func {
		return func(ctx context.Context, t *testing.T, config *envconf.Config) context.Context {
			NewWithT(t).Expect(config.Client().Resources().Get(ctx, "kube-root-ca.crt", "default", &corev1.ConfigMap{})).To(outcome)
			return ctx
		}
	}
	env.NewWithConfig(config).Test(t, features.New("late CA").
		Setup(tardy.StartFault("ca")).
		Assess("it is absent", getsCA(MatchError(apierrors.IsNotFound, "IsNotFound"))).
		Assess("it arrives", tardy.EndFault("ca")).
		Assess("it is there", getsCA(Succeed())).
		Teardown(tardy.Judge()).Feature())

	_, _ = envfuncs.ExportClusterLogs("races", logs)(ctx, config) // a node without crictl gives its logs and an error
	g.Expect(os.ReadDir(logs)).To(ContainElement(HaveField("Name()", HavePrefix("tardy-"))))
}
