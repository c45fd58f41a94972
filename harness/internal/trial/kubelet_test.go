package trial_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("the kubelet's stand-in", func() {
	start := func(spec string) (*trialtest.Trial, func() (*corev1.Pod, error)) {
		t := trialtest.Start("setup:\n  - {apiVersion: v1, kind: Secret, metadata: {name: s}}\n  - {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: " + spec + "}")
		return t, func() (*corev1.Pod, error) {
			return t.Typed.CoreV1().Pods("default").Get(context.Background(), "p", metav1.GetOptions{})
		}
	}
	has := func(condition corev1.PodConditionType, status corev1.ConditionStatus) OmegaMatcher {
		return HaveField("Status.Conditions", ContainElement(And(HaveField("Type", condition), HaveField("Status", status))))
	}

	It("waits for a key that a container needs", func() {
		t, pod := start("{containers: [{name: c, image: c, env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: a}}}]}]}")
		Eventually(pod).Should(has(corev1.PodReady, corev1.ConditionFalse))
		Expect(t.Kubectl("patch", "secret", "s", "-p", `{"stringData": {"a": "b"}}`)).To(ContainSubstring("patched"))
		Eventually(pod).Should(has(corev1.PodReady, corev1.ConditionTrue))
	})

	It("does not wait for a volume that no container uses", func() {
		_, pod := start("{containers: [{name: c, image: c}], volumes: [{name: v, secret: {secretName: absent}}]}")
		Eventually(pod).Should(has(corev1.PodReady, corev1.ConditionTrue))
	})

	It("waits for a readiness gate", func() {
		t, pod := start("{containers: [{name: c, image: c}], readinessGates: [{conditionType: example.com/routed}]}")
		Eventually(pod).Should(And(has(corev1.ContainersReady, corev1.ConditionTrue), has(corev1.PodReady, corev1.ConditionFalse)))
		Expect(t.Kubectl("patch", "pod", "p", "--subresource=status", "-p", `{"status": {"conditions": [{"type": "example.com/routed", "status": "True"}]}}`)).To(ContainSubstring("patched"))
		Eventually(pod).Should(has(corev1.PodReady, corev1.ConditionTrue))
	})
})
