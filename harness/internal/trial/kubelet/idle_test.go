package kubelet_test

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
	"github.com/tardy/tardy/internal/kubelettest"
)

var _ = Describe("a pod in which nothing runs", Ordered, ContinueOnFailure, func() {
	var t *trialtest.Trial
	has := kubelettest.Has
	get := func(name string) func() (*corev1.Pod, error) {
		return func() (*corev1.Pod, error) {
			return t.Typed.CoreV1().Pods("default").Get(context.Background(), name, metav1.GetOptions{})
		}
	}
	patch := func(resource, name, patch string, subresource ...string) {
		GinkgoHelper()
		request := t.Typed.CoreV1().RESTClient().Patch(types.StrategicMergePatchType).Namespace("default").Resource(resource).Name(name)
		Expect(request.SubResource(subresource...).Body([]byte(patch)).Do(context.Background()).Error()).To(Succeed())
	}

	BeforeAll(func() {
		setup := "setup:\n  - {apiVersion: v1, kind: Secret, metadata: {name: s}}"
		for _, pod := range [][2]string{
			{"name: keyed", "containers: [{name: c, image: c, env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: a}}}]}]"},
			{"name: unused", "containers: [{name: c, image: c}], volumes: [{name: v, secret: {secretName: absent}}]"},
			{"name: gated", "containers: [{name: c, image: c}], readinessGates: [{conditionType: example.com/routed}]"},
			{"name: unscheduled", "containers: [{name: c, image: c}], schedulingGates: [{name: example.com/quota}]"},
			{"name: once", "containers: [{name: c, image: c}], restartPolicy: Never, activeDeadlineSeconds: 1"},
			{"name: kept, finalizers: [example.com/look]", "containers: [{name: c, image: c}], initContainers: [{name: i, image: c}, {name: s, image: c, restartPolicy: Always}]"},
		} {
			setup += fmt.Sprintf("\n  - {apiVersion: v1, kind: Pod, metadata: {%s}, spec: {%s}}", pod[0], pod[1])
		}
		t = trialtest.Start(setup)
	})

	It("waits for a key that a container needs", func() {
		Eventually(get("keyed")).Should(has(corev1.PodReady, false))
		patch("secrets", "s", `{"stringData": {"a": "b"}}`)
		Eventually(get("keyed")).Should(has(corev1.PodReady, true))
	})

	It("does not wait for a volume that no container uses", func() {
		Eventually(get("unused")).Should(has(corev1.PodReady, true))
	})

	It("keeps what is written into its status while it runs", func() {
		patch("pods", "unused", `{"status": {"containerStatuses": [{"name": "c", "ready": true, "restartCount": 5, "state": {"running": {}}}]}}`, "status")
		Consistently(get("unused")).Should(HaveField("Status.ContainerStatuses", ConsistOf(HaveField("RestartCount", int32(5)))))
	})

	It("waits for a readiness gate", func() {
		Eventually(get("gated")).Should(And(has(corev1.ContainersReady, true), has(corev1.PodReady, false)))
		patch("pods", "gated", `{"status": {"conditions": [{"type": "example.com/routed", "status": "True"}]}}`, "status")
		Eventually(get("gated")).Should(has(corev1.PodReady, true))
	})

	It("is scheduled once it has no scheduling gate", func() {
		Expect(get("unscheduled")()).To(HaveField("Spec.NodeName", ""))
		patch("pods", "unscheduled", `{"spec": {"schedulingGates": null}}`)
		Eventually(get("unscheduled")).Should(has(corev1.PodReady, true))
	})

	It("ends only when it is told to, and the trace says so meanwhile", func() {
		idle := func() []trace.Event { return t.Events(trace.IdlePod) }
		Eventually(idle).Should(ConsistOf(And(HaveField("Object.Name", "once"), HaveField("Failed", true))))
		Consistently(get("once"), "1.2s").Should(HaveField("Status.Phase", corev1.PodRunning))
		patch("pods", "once", `{"status": {"phase": "Succeeded"}}`, "status")
		Eventually(idle).Should(HaveExactElements(HaveField("Failed", true), HaveField("Failed", false)))
		Expect(get("once")()).To(HaveField("Status.Phase", corev1.PodSucceeded))
	})

	It("passes its init containers, and when it is deleted ends as if by SIGTERM", func() {
		Eventually(get("kept")).Should(And(has(corev1.PodReady, true), HaveField("Status.InitContainerStatuses", HaveExactElements(
			HaveField("State.Terminated", Not(BeNil())), HaveField("State.Running", Not(BeNil()))))))
		Expect(t.Typed.CoreV1().Pods("default").Delete(context.Background(), "kept", metav1.DeleteOptions{})).To(Succeed())
		Eventually(get("kept")).Should(HaveField("Status.Phase", corev1.PodFailed))
		Expect(get("kept")()).To(HaveField("Status.ContainerStatuses", ConsistOf(HaveField("State.Terminated.ExitCode", int32(143)))))
	})
})
