// An ordinary e2e-framework suite, on Tardy's provider.
package framework_test

import (
	"context"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/envfuncs"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/tardy/tardy/harness/provider"
	"github.com/tardy/tardy/harness/scenario"
)

var (
	environment = env.New()
	tardy       = provider.New(scenario.Scenario{
		Setup: []scenario.Manifest{{Path: "../../scenarios/incidents/manifests/apiservers.yaml"}},
		Faults: []scenario.Fault{
			{Name: "config", Late: &scenario.Target{Object: "configmaps/demo/config-1"}},
			{Name: "busy", Reject: &scenario.Request{Verb: "get", Resource: "configmaps"}, Code: 503},
		},
	})
)

func TestMain(m *testing.M) {
	os.Exit(environment.Setup(envfuncs.CreateCluster(tardy, "framework")).Finish(envfuncs.DestroyCluster("framework")).Run(m))
}

func gets(wanted func(error) bool) features.Func {
	return func(ctx context.Context, t *testing.T, config *envconf.Config) context.Context {
		err := config.Client().Resources().Get(ctx, "config-1", "demo", &corev1.ConfigMap{})
		if !wanted(err) {
			t.Fatalf("getting the ConfigMap gave %v", err)
		}
		return ctx
	}
}

func TestFaultsStartAndEndInAFeature(t *testing.T) {
	succeeds := func(err error) bool { return err == nil }
	environment.Test(t, features.New("faults").
		Setup(tardy.StartFault("config")).
		Assess("the object is late", gets(apierrors.IsNotFound)).
		Assess("which is a miss", tardy.AwaitMiss("config")).
		Assess("it arrives", tardy.EndFault("config")).
		Assess("and is there", gets(succeeds)).
		Assess("the server gets busy", tardy.StartFault("busy")).
		Assess("and refuses", gets(apierrors.IsServiceUnavailable)).
		Assess("until that ends", tardy.EndFault("busy")).
		Assess("and answers", gets(succeeds)).
		Teardown(tardy.Judge()).
		Feature())
}
