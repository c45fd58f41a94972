package provider_test

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envfuncs"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/tardy/tardy/harness/provider"
	"github.com/tardy/tardy/harness/scenario"
)

func Example() {
	tardy := provider.New(scenario.Scenario{
		Setup:     []scenario.Manifest{{Path: "testdata/manifests"}},
		Operators: []scenario.Operator{{Name: "operator", Program: scenario.Program{Run: scenario.Command{Argv: []string{"../bin/operator"}}}}},
		Faults:    []scenario.Fault{{Name: "ca", Late: &scenario.Target{Object: "configmaps/demo/client-ca"}}},
	})
	// In TestMain:
	env.New().Setup(envfuncs.CreateCluster(tardy, "late-ca")).Finish(envfuncs.DestroyCluster("late-ca"))
	// In a test, among assessments of your own:
	features.New("a late CA").
		Setup(tardy.StartFault("ca")).
		Assess("the operator runs into it", tardy.AwaitMiss("ca")).
		Assess("it arrives", tardy.EndFault("ca")).
		Teardown(tardy.Judge())
}

func ExampleProvider_Create() {
	ctx := context.Background()
	tardy := provider.New(scenario.Scenario{})
	_, err := tardy.Create(ctx)
	if err != nil {
		panic(err)
	}
	namespace, err := kubernetes.NewForConfigOrDie(tardy.KubernetesRestConfig()).CoreV1().Namespaces().Get(ctx, "default", metav1.GetOptions{})
	fmt.Println(namespace.Status.Phase, err, tardy.Destroy(ctx))
	// Output: Active <nil> <nil>
}
