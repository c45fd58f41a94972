package spec_test

import (
	"cmp"
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlconfig "sigs.k8s.io/controller-runtime/pkg/config"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/tardy/tardy/harness/scenario"
	"github.com/tardy/tardy/harness/spec"
)

func TestSpec(t *testing.T) {
	t.Setenv("TARDY_OUT", t.TempDir())
	ctrl.SetLogger(logr.Discard())
	RegisterFailHandler(Fail)
	RunSpecs(t, "spec")
}

func configMap(name string) scenario.Manifest {
	return scenario.Manifest{Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": name}}}
}

// copier is a controller-runtime manager that copies the ConfigMap ca when it sees the ConfigMap order.
func copier(retries bool) func(context.Context, *rest.Config) error {
	return func(ctx context.Context, config *rest.Config) error {
		m, err := ctrl.NewManager(config, ctrl.Options{
			Logger: logr.FromContextOrDiscard(ctx), Metrics: metrics.Options{BindAddress: "0"}, Controller: ctrlconfig.Controller{SkipNameValidation: new(true)},
		})
		if err != nil {
			return err
		}
		err = ctrl.NewControllerManagedBy(m).For(&corev1.ConfigMap{}).Complete(reconcile.Func(func(ctx context.Context, r ctrl.Request) (ctrl.Result, error) {
			if r.Name != "order" {
				return ctrl.Result{}, nil
			}
			err := m.GetAPIReader().Get(ctx, client.ObjectKey{Namespace: "default", Name: "ca"}, &corev1.ConfigMap{})
			if err == nil {
				err = client.IgnoreAlreadyExists(m.GetClient().Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "copy"}}))
			}
			if !retries {
				err = nil
			}
			return ctrl.Result{}, err
		}))
		return cmp.Or(err, m.Start(ctx))
	}
}

func lateCA(run func(context.Context, *rest.Config) error, faults ...scenario.Fault) scenario.Scenario {
	asked := &scenario.Trigger{Response: &scenario.Request{Verb: "get", Name: "ca"}, Then: scenario.Span{Min: 200 * time.Millisecond, Max: 200 * time.Millisecond}}
	return scenario.Scenario{
		Setup: []scenario.Manifest{configMap("ca"), configMap("order")}, Operators: []scenario.Operator{spec.Operator("copier", run)},
		Faults: append(faults, scenario.Fault{Late: &scenario.Target{Object: "cm/default/ca"}, Until: asked}),
		Expect: []scenario.Expectation{{Check: scenario.Check{Object: "cm/default/copy"}}},
	}
}

var _ = Describe("a controller in the test's own process", func() {
	It("converges, explains, and is restarted after a kill", func(ctx SpecContext) {
		t := spec.Run(ctx, lateCA(copier(true), scenario.Fault{Kill: "copier", From: &scenario.Trigger{Response: &scenario.Request{Verb: "create"}}}))
		Expect(t).To(And(spec.Pass(), spec.Converge(), spec.Explain("configmaps/default/ca"), spec.RestartAsExpected("copier"), Not(spec.FailBy("converges"))))
		Expect(t.Seed).To(Equal(GinkgoRandomSeed()))
	})

	It("is caught when it never tries again, with the timeline and the line that replays it", func(ctx SpecContext) {
		s := lateCA(copier(false))
		s.RecoverWithin = time.Second
		t := spec.Run(ctx, s)
		Expect(t).To(spec.FailBy("converges"))
		Expect(t).NotTo(Or(spec.Pass(), spec.Converge(), spec.Explain("ca"), spec.RestartAsExpected("copier")))
		Expect(spec.Pass().FailureMessage(t)).To(MatchRegexp(`(?s)get configmaps/default/ca -> 404.*again: ginkgo --seed \d+ --focus`))
		Expect(filepath.Join(t.Dir, "report.html")).To(BeAnExistingFile())
	})

	It("fails honest-exit when it panics", func(ctx SpecContext) {
		gate := spec.Gate("gate", func(context.Context, *rest.Config) error { panic("boom") })
		Expect(spec.Run(ctx, scenario.Scenario{Steps: []scenario.Step{gate}})).To(spec.FailBy("honest-exit"))
	})

	It("matches neither a matcher nor its negation when the fault never fired", func(ctx SpecContext) {
		gate := spec.Gate("gate", func(context.Context, *rest.Config) error { return nil })
		t := spec.Run(ctx, scenario.Scenario{Steps: []scenario.Step{gate}, Faults: []scenario.Fault{{Late: &scenario.Target{Object: "cm/default/ca"}}}})
		_, err := Not(spec.FailBy("converges")).Match(t)
		Expect(err).To(MatchError(ContainSubstring("proves nothing")))
	})
})

func TestPlainFolder(t *testing.T) {
	spec.Test(t, "../../scenarios/examples/late-namespace.yaml", spec.Out(t.TempDir()))
}

func TestPlainScenario(t *testing.T) {
	spec.Check(t, lateCA(copier(true)), spec.Out(t.TempDir()))
}
