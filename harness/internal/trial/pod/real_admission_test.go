package pod_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

var _ = Describe("any pod on real nodes", Ordered, func() {
	var t played
	ctx := context.Background()
	pinned := "app:1@sha256:" + strings.Repeat("a", 64)
	apply := func(name, spec string) {
		GinkgoHelper()
		manifest := fmt.Appendf(nil, "{apiVersion: v1, kind: Pod, metadata: {name: %[1]s, labels: {app: %[1]s}}, spec: %s}", name, spec)
		Expect(t.Typed.CoreV1().Pods("default").Patch(ctx, name, types.ApplyPatchType, manifest, metav1.PatchOptions{FieldManager: "test"})).Error().To(Succeed())
	}
	gatesOf := func(name string) func() []corev1.PodSchedulingGate {
		return func() []corev1.PodSchedulingGate { return t.get(name).Spec.SchedulingGates }
	}

	BeforeAll(func() {
		if runtime.GOOS != "linux" {
			Skip("it takes a tool of this machine for a build for Linux")
		}
		DeferCleanup(os.Setenv, "TARDY_CACHE", os.Getenv("TARDY_CACHE"))
		Expect(os.Setenv("TARDY_CACHE", filepath.Join(GinkgoT().TempDir(), "cache"))).To(Succeed())
		t = play(`
  - {apiVersion: v1, kind: Pod, metadata: {name: early}, spec: {containers: [{name: c, image: "app:0"}]}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: slow}}
  - {apiVersion: batch/v1, kind: Job, metadata: {name: job}, spec: {template: {spec: {serviceAccountName: slow, restartPolicy: Never, containers: [{name: c, image: other}]}}}}
images: {app: [/bin/sleep, "9"]}
timeScale: 20
faults:
  - {unready: pods/default/held, at: unscheduled, until: {file: schedule, atMost: 5m}}
  - {unready: pods/default/held, until: {file: ready, atMost: 5m}}
  - {late: serviceaccounts/default/slow, until: {file: account, atMost: 5m}}`)
	})

	It("is let go once the faults have begun, with the manifests' images on the nodes", func() {
		Expect(t.provided).To(Receive(Equal("app:0")))
		Eventually(gatesOf("early")).Should(BeEmpty())
		Expect(t.get("early").Generation).To(BeEquivalentTo(2), "it was created with a gate")
	})

	It("runs into a late account, though its controller is not behind the proxy", func() {
		Eventually(t.Misses).Should(ContainElement("jobs/default/job cannot start without serviceaccounts/default/slow"))
	})

	It("runs the local build whatever its pull policy and digest, also after it is applied again", func() {
		spec := `{securityContext: {runAsNonRoot: true}, initContainers: [{name: i, image: other, imagePullPolicy: Always}], containers: [{name: c, image: "` + pinned + `",
			imagePullPolicy: Always, command: [/manager, -v], env: [{name: A, value: b}], livenessProbe: {exec: {command: [/manager, check]}}}]}`
		for range 2 {
			apply("made", strings.ReplaceAll(spec, "\t", " "))
			Expect(t.get("made").Spec.Containers).To(ConsistOf(And(
				HaveField("Image", pinned), HaveField("ImagePullPolicy", corev1.PullNever), HaveField("Command", []string{"/tardy/bin/sleep", "9", "-v"}),
				HaveField("LivenessProbe.Exec.Command", []string{"/tardy/bin/sleep", "9", "check"}), HaveField("SecurityContext.RunAsUser", HaveValue(BeEquivalentTo(65532))))))
			Expect(t.get("made").Spec.InitContainers[0].ImagePullPolicy).To(Equal(corev1.PullAlways))
		}
		Eventually(gatesOf("made")).Should(BeEmpty())
		Eventually(t.provided).Should(Receive(Equal(pinned)))
	})

	It("has a program for each container, whose first request follows its start", func() {
		answered := make(chan error, 1)
		ask := t.askAs("made", true)
		go func() { answered <- ask("early-bird") }()
		Consistently(answered).ShouldNot(Receive())
		t.show("made", `"initContainerStatuses": [{"name": "i", "containerID": "played://i1", "state": {"running": {}}}]`)
		Eventually(answered).Should(Receive(MatchError(cluster.IsRefusal, "IsRefusal")))
		Expect(requestsOf(t.Trial, "early-bird")()).To(ConsistOf("made/i in made"))
		Expect(t.events(trace.Request, "made/i")()[0].Seq).To(BeNumerically(">", t.events(trace.Start, "made/i")()[0].Seq))
		Expect(t.events(trace.Uses, "made")()).To(ContainElement(HaveField("Object.Name", "default")))
	})

	It("has an exit put down to the probe for which the kubelet has stopped that run, and no other", func() {
		at := func(second int) metav1.Time { return metav1.NewTime(time.Date(2020, 1, 1, 0, 0, second, 0, time.UTC)) }
		Expect(t.Typed.CoreV1().Events("default").Create(ctx, &corev1.Event{
			ObjectMeta: metav1.ObjectMeta{Name: "killing"}, LastTimestamp: at(5), Message: "Container c failed liveness probe, will be restarted",
			InvolvedObject: corev1.ObjectReference{Namespace: "default", UID: t.get("early").UID, FieldPath: "spec.containers{c}"},
		}, metav1.CreateOptions{})).Error().To(Succeed())
		for i, start := range []int{0, 5} {
			t.report("early", fmt.Sprintf(`"containerID": "played://e%d", "state": {"terminated": {"containerID": "played://e%[1]d", "exitCode": 2, "startedAt": %q}}`, i, at(start).Format(time.RFC3339)))
			Eventually(t.events(trace.Exit, "early")).Should(HaveLen(i + 1))
		}
		Expect(t.events(trace.Exit, "early")()).To(HaveExactElements(HaveField("Probe", "Liveness probe"), HaveField("Probe", "")))
	})

	It("is kept unscheduled, and then from being Ready, for as long as the faults say", func() {
		apply("held", "{containers: [{name: c, image: 'app:0'}]}")
		Eventually(t.Misses).Should(ContainElement("pods/default/held is kept from being Ready"))
		Expect(gatesOf("held")()).To(HaveLen(1))
		t.Touch("schedule")
		Eventually(gatesOf("held")).Should(BeEmpty())
		before := len(t.Misses())
		t.report("held", `"containerID": "played://h1", "state": {"running": {}}`)
		Eventually(func() int { return len(t.Misses()) }).Should(BeNumerically(">", before))
		conditions := func() []corev1.PodCondition { return t.get("held").Status.Conditions }
		isOpen := ContainElement(And(HaveField("Type", t.get("held").Spec.ReadinessGates[0].ConditionType), HaveField("Status", corev1.ConditionTrue)))
		Expect(conditions()).NotTo(isOpen)
		t.Touch("ready")
		Eventually(conditions).Should(isOpen)
	})

	It("is not waited for if the node cannot pull an image that is not mapped", func() {
		for _, name := range []string{"mapped", "unmapped"} {
			apply(name, "{containers: [{name: c, image: "+map[string]string{"mapped": "'app:0'", "unmapped": "other"}[name]+"}]}")
			t.show(name, `"containerStatuses": [{"name": "c", "image": "other", "state": {"waiting": {"reason": "ErrImagePull", "message": "no such host"}}}]`)
		}
		last := func(program string) func() trace.Event {
			return func() trace.Event {
				all := append([]trace.Event{{}}, t.events(trace.Workload, program)()...)
				return all[len(all)-1]
			}
		}
		Eventually(last("unmapped")).Should(And(HaveField("Failed", false), HaveField("Message", ContainSubstring("the nodes cannot pull other"))))
		Expect(last("mapped")().Failed).To(BeTrue())
	})
})
