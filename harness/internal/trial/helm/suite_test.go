package helm_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/host/container"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/preflight"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
	"github.com/tardy/tardy/harness/scenario"
)

func TestHelmWithServers(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "helm")
}

var _ = BeforeSuite(trialtest.StartCluster)

// chartOf returns the folder of a chart named demo, with one template of these documents.
func chartOf(documents ...string) string {
	GinkgoHelper()
	folder := GinkgoT().TempDir()
	write(folder, "Chart.yaml", "{apiVersion: v2, name: demo, version: 1.0.0}")
	write(folder, "templates/all.yaml", strings.Join(documents, "\n---\n"))
	return folder
}

func write(folder, name, content string) {
	GinkgoHelper()
	Expect(os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o755)).To(Succeed())
	Expect(os.WriteFile(filepath.Join(folder, name), []byte(content), 0o644)).To(Succeed())
}

func needsPods() {
	err := container.Available()
	if err != nil {
		Skip(err.Error())
	}
}

// events is the trace of a trial.
type events []trace.Event

// run carries out a scenario with these keys. Without pods it needs no controller manager, which is slow to start.
func run(format string, args ...any) (events, error) {
	GinkgoHelper()
	keys := fmt.Sprintf(format, args...)
	if !strings.Contains(keys, "images:") {
		keys += "\ncluster: {controllers: []}"
	}
	return runOn(trialtest.Cluster, keys)
}

func runOn(c cluster.Cluster, keys string) (events, error) {
	GinkgoHelper()
	if !strings.Contains(keys, "expect:") {
		keys += "\nexpect: [{object: namespaces/default}]"
	}
	dir := GinkgoT().TempDir()
	write(dir, "s.yaml", "apiVersion: tardy/v1\nkind: Scenario\nname: s\nsettle: 1ms\n"+keys)
	scenarios, err := scenario.Load(filepath.Join(dir, "s.yaml"), nil)
	Expect(err).NotTo(HaveOccurred())
	drawn, err := plan.Draw(scenarios[0], 1)
	Expect(err).NotTo(HaveOccurred())
	var all events
	var mutex sync.Mutex
	options := trial.Options{Cluster: c, Dir: dir, OnEvent: func(e trace.Event) {
		mutex.Lock()
		defer mutex.Unlock()
		all = append(all, e)
	}}
	options.Inputs, err = preflight.Prepare(drawn)
	Expect(err).NotTo(HaveOccurred())
	options.Plan, err = options.Inputs.Resolve(drawn)
	Expect(err).NotTo(HaveOccurred())
	err = trial.Run(context.Background(), options)
	return all, err
}

// pass is run for a scenario whose setup and steps succeed, and whose expectations are met.
func pass(format string, args ...any) events {
	GinkgoHelper()
	all, err := run(format, args...)
	Expect(err).NotTo(HaveOccurred())
	Expect(all.failures()).To(BeEmpty())
	Expect(all[len(all)-1]).To(And(HaveField("Unmet", BeEmpty()), HaveField("Unavailable", BeEmpty()), HaveField("TimedOut", false)))
	return all
}

func (all events) messages(keep func(trace.Event) bool) []string {
	var found []string
	for _, e := range all {
		if keep(e) {
			found = append(found, e.Message)
		}
	}
	return found
}

func (all events) failures() []string {
	return all.messages(func(e trace.Event) bool { return e.Type == trace.StepEnd && e.Failed })
}

func (all events) notes() []string {
	return all.messages(func(e trace.Event) bool { return e.Type == trace.Note })
}

// story returns the creations and deletions of the objects with these names, the exits of such programs, and the faults' steps.
func (all events) story(names ...string) []string {
	var told []string
	for _, e := range all {
		switch {
		case e.Type == trace.Change && e.Verb != "update" && slices.Contains(names, e.Object.Name):
			told = append(told, e.Verb+" "+e.Object.Name)
		case e.Type == trace.Exit && slices.Contains(names, e.Program):
			told = append(told, "exit "+e.Program)
		case e.Type == trace.FaultStep:
			told = append(told, "fault ends")
		}
	}
	return told
}
