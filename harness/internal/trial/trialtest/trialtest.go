// Package trialtest lets a test play a program's part in a real trial, and so see faults as a client does.
package trialtest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/cluster/embedded"
	"github.com/tardy/tardy/harness/internal/host/assets"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/preflight"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial"
	"github.com/tardy/tardy/harness/scenario"
)

// Cluster is the suite's control plane.
var Cluster *embedded.Cluster

// StartCluster is for a suite's BeforeSuite.
func StartCluster(ctx SpecContext) {
	// These only bound a test that would otherwise hang. Nothing is asserted about speed.
	SetDefaultEventuallyTimeout(2 * time.Minute)
	SetDefaultConsistentlyDuration(300 * time.Millisecond)
	binaries, err := assets.Ensure(ctx, plan.DefaultKubernetes, func(string, string) {})
	Expect(err).NotTo(HaveOccurred())
	Cluster, err = embedded.Start(ctx, binaries, false, 1)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(Cluster.Stop)
}

// Trial is a running trial with an operator named "client", whose credentials the test has.
type Trial struct {
	// Dir is the scenario's folder.
	Dir    string
	Config *rest.Config
	// Typed speaks protobuf, and Dynamic JSON.
	Typed   *kubernetes.Clientset
	Dynamic dynamic.Interface
	// Stop ends the trial, and returns when the cluster is free.
	Stop func()

	mutex  sync.Mutex
	events []trace.Event
}

const template = `apiVersion: tardy/v1
kind: Scenario
name: test
timeout: 5m
expect: [{file: never, despiteFaults: true}]
recoverWithin: 5m
%s
operators:
  - name: client
    run: cp "$KUBECONFIG" kubeconfig.new && mv kubeconfig.new kubeconfig && exec sleep 600
%s`

// Start runs a scenario with the given keys. Lines after "operators:" in it go on from the client's own.
// The words BEGIN and END stand for triggers that the methods of those names fire.
func Start(keys string) *Trial {
	GinkgoHelper()
	return StartOn(Cluster, keys)
}

// StartOn is Start on a cluster that a test has made of the suite's.
func StartOn(c cluster.Cluster, keys string) *Trial {
	GinkgoHelper()
	t := &Trial{Dir: GinkgoT().TempDir()}
	keys = strings.NewReplacer("BEGIN", "{file: begin}", "END", "{file: end, atMost: 5m}").Replace(keys)
	keys, operators, _ := strings.Cut(keys, "\noperators:\n")
	file := filepath.Join(t.Dir, "scenario.yaml")
	Expect(os.WriteFile(file, fmt.Appendf(nil, template, keys, operators), 0o644)).To(Succeed())
	scenarios, err := scenario.Load(file, nil)
	Expect(err).NotTo(HaveOccurred())
	options := trial.Options{Cluster: c, Dir: t.Dir, OnEvent: t.record, More: true}
	options.Plan, err = plan.Draw(scenarios[0], 1)
	Expect(err).NotTo(HaveOccurred())
	options.Inputs, err = preflight.Prepare(options.Plan)
	Expect(err).NotTo(HaveOccurred())
	options.Plan, err = options.Inputs.Resolve(options.Plan)
	Expect(err).NotTo(HaveOccurred())

	if !options.Plan.Can(capability.ProxiedControllers) {
		options.Plan.Cluster.Controllers = &[]string{} // the suite's control plane has none of its own
	}

	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- trial.Run(ctx, options) }()
	t.Stop = sync.OnceFunc(func() {
		cancel()
		Expect(<-done).To(MatchError(context.Canceled))
	})
	DeferCleanup(t.Stop)
	Eventually(func() (err error) {
		if len(done) > 0 {
			return StopTrying("the trial ended early")
		}
		t.Config, err = clientcmd.BuildConfigFromFlags("", filepath.Join(t.Dir, "kubeconfig"))
		return err
	}).Should(Succeed())
	t.Config.QPS = -1
	t.Config.WarningHandler = rest.NoWarnings{}
	t.Typed = kubernetes.NewForConfigOrDie(t.Config)
	t.Dynamic = dynamic.NewForConfigOrDie(t.Config)
	return t
}

func (t *Trial) record(event trace.Event) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.events = append(t.events, event)
}

// Events returns the trace's events of a type, so far.
func (t *Trial) Events(kind trace.Type) []trace.Event {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(t.events), func(e trace.Event) bool { return e.Type != kind })
}

// Misses returns what the timeline says of each miss so far.
func (t *Trial) Misses() []string {
	var misses []string
	for _, miss := range t.Events(trace.Miss) {
		misses = append(misses, miss.Message)
	}
	return misses
}

// Touch makes a file in the scenario's folder, for a file trigger.
func (t *Trial) Touch(name string) {
	GinkgoHelper()
	Expect(os.WriteFile(filepath.Join(t.Dir, name), nil, 0o644)).To(Succeed())
}

func (t *Trial) fire(name string, kind trace.Type) {
	GinkgoHelper()
	before := len(t.Events(kind))
	t.Touch(name)
	Eventually(func() int { return len(t.Events(kind)) }).Should(BeNumerically(">", before))
}

// Begin fires BEGIN, and returns when a fault has begun.
func (t *Trial) Begin() { t.fire("begin", trace.FaultBegin) }

// End fires END, and returns when a fault has ended.
func (t *Trial) End() { t.fire("end", trace.FaultEnd) }

// Kubectl runs the cluster's kubectl as the client. An exit other than 0 is the error.
func (t *Trial) Kubectl(args ...string) (string, error) {
	cmd := exec.Command(Cluster.Kubectl(), args...)
	cmd.Env = []string{"KUBECONFIG=" + filepath.Join(t.Dir, "kubeconfig"), "HOME=" + GinkgoT().TempDir()}
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// KubectlError runs kubectl, which must fail, and returns its output.
func (t *Trial) KubectlError(args ...string) string {
	GinkgoHelper()
	output, err := t.Kubectl(args...)
	Expect(err).To(HaveOccurred(), output)
	return output
}

// WidgetCRD is a CRD for a setup's list.
const WidgetCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
    spec: {group: example.com, scope: Namespaced, names: {plural: widgets, kind: Widget, shortNames: [wd]},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`
