package fault_test

import (
	"fmt"
	"path/filepath"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("kill", func() {
	const writer = `
operators:
  - name: writer
    run: "[ -e done ] && exec sleep 600; touch done; kubectl create cm x -n demo; touch replied"
`
	exits := func(t *trialtest.Trial) func() []trace.Event {
		return func() []trace.Event { return t.Events(trace.Exit) }
	}

	DescribeTable("kills a program at its request, which it never sees answered", func(trigger string, committed bool) {
		t := trialtest.Start(demo + "faults: [{kill: writer, from: {" + trigger + ": {verb: create, name: x}}}]" + writer)
		Eventually(exits(t)).Should(ConsistOf(And(HaveField("Signal", "SIGKILL"), HaveField("Fault", 1))))
		Eventually(func() []trace.Event { return t.Events(trace.Response) }).Should(ContainElement(HaveField("Object.Name", "x")))
		Eventually(func() []trace.Event { return t.Events(trace.Start) }).Should(HaveLen(4))
		Expect(isStored("x")).To(Equal(committed))
		Expect(filepath.Join(t.Dir, "replied")).NotTo(BeAnExistingFile())
	}, Entry("before the server sees it", "request", false), Entry("after the commit", "response", true))

	It("sends another signal, and keeps the program down until it ends", func() {
		t := trialtest.Start("faults: [{kill: client, signal: TERM, from: BEGIN, until: END}]")
		starts := func() []trace.Event { return t.Events(trace.Start) }
		t.Begin()
		Eventually(exits(t)).Should(ConsistOf(HaveField("Signal", "SIGTERM")))
		Consistently(starts).Should(HaveLen(2))
		t.End()
		Eventually(starts).Should(HaveLen(3))
	})
})

var _ = Describe("kill: kube-apiserver", func() {
	It("stops the real server, keeps Tardy's own steps waiting, and starts it again with what it had", func() {
		t := trialtest.Start(demo + "steps: [{wait: {file: write}}, {apply: {apiVersion: v1, kind: ConfigMap, metadata: {namespace: demo, name: own}}, timeout: 5m}]\n" +
			"faults: [{kill: kube-apiserver, from: BEGIN, until: END}]")
		w, err := t.Typed.CoreV1().Secrets("demo").Watch(ctx, list)
		Expect(err).NotTo(HaveOccurred())
		t.Begin()
		Eventually(w.ResultChan()).Should(BeClosed())
		Eventually(func() error { return getConfigMap(t, "ca") }).Should(MatchError(syscall.ECONNREFUSED))
		Expect(trialtest.Cluster.Client().Discovery.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()).To(MatchError(syscall.ECONNREFUSED))
		t.Touch("write")
		t.End()
		Expect(getConfigMap(t, "ca")).To(Succeed())
		Eventually(func() error { return getConfigMap(t, "own") }).Should(Succeed())
	})

	It("is on record by the time that a request under way fails", func() {
		t := trialtest.Start(demo + "faults: [{kill: kube-apiserver, from: BEGIN, until: END}]")
		missedByThen := make(chan []trace.Event, 1)
		go func() {
			for i := 0; createConfigMap(t, fmt.Sprint("busy-", i)) == nil; i++ {
				continue
			}
			missedByThen <- append(t.Events(trace.Miss), t.Events(trace.FaultFired)...)
		}()
		t.Begin()
		Eventually(missedByThen).Should(Receive(Not(BeEmpty())))
		t.End()
	})

	It("leaves a server for the next trial, though it never ends", func() {
		t := trialtest.Start("faults: [{kill: kube-apiserver, until: never}]")
		Eventually(func() []trace.Event { return t.Events(trace.FaultFired) }).Should(HaveLen(1))
		t.Stop()
		Expect(getConfigMap(trialtest.Start(demo), "ca")).To(Succeed())
	})

	It("means a program of that name, if there is one", func() {
		t := trialtest.Start("faults: [{kill: kube-apiserver, until: never}]\noperators:\n  - {name: kube-apiserver, run: [sleep, '600']}")
		Eventually(func() []trace.Event { return t.Events(trace.Exit) }).Should(ConsistOf(HaveField("Program", "kube-apiserver")))
		Expect(t.Kubectl("get", "namespaces")).Error().To(Succeed())
	})
})
