// Package kubelettest has what a kubelet must do, as specs that use only the API. They run against Tardy's stand-in and
// against kind, so that a difference between the two shows.
package kubelettest

import (
	"context"
	"errors"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"
)

// Image is that of every container. It needs only a shell and its usual tools.
const Image = "busybox:1.37"

const namespace = metav1.NamespaceDefault

// Specs must be called in an ordered container, which shares one cluster among them.
func Specs(connect func() *rest.Config) {
	var client kubernetes.Interface
	streams := &streamer{}
	ctx := context.Background()
	BeforeAll(func() {
		streams.config = connect()
		client = kubernetes.NewForConfigOrDie(streams.config)
		streams.client = client
	})

	// create makes a pod whose containers each have a script as their only argument.
	create := func(name, spec string, finalizers ...string) (get func() (*corev1.Pod, error)) {
		GinkgoHelper()
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, Finalizers: finalizers}}
		Expect(yaml.UnmarshalStrict([]byte(strings.ReplaceAll(spec, "\t", " ")), &pod.Spec)).To(Succeed())
		for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
			for i := range containers {
				containers[i].Image, containers[i].Command = Image, []string{"sh", "-c"}
			}
		}
		Expect(client.CoreV1().Pods(namespace).Create(ctx, pod, metav1.CreateOptions{})).Error().To(Succeed())
		return func() (*corev1.Pod, error) {
			return client.CoreV1().Pods(namespace).Get(ctx, name, metav1.GetOptions{})
		}
	}
	logOf := func(name string, options corev1.PodLogOptions) func() (string, error) {
		return func() (string, error) {
			text, err := client.CoreV1().Pods(namespace).GetLogs(name, &options).DoRaw(ctx)
			return string(text), err
		}
	}
	merge := func(resource, name, patch string) {
		GinkgoHelper()
		Expect(client.CoreV1().RESTClient().Patch(types.MergePatchType).Namespace(namespace).Resource(resource).Name(name).Body([]byte(patch)).Do(ctx).Error()).To(Succeed())
	}
	addConfigMap := func(name string, data map[string]string) {
		GinkgoHelper()
		Expect(client.CoreV1().ConfigMaps(namespace).Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: data}, metav1.CreateOptions{})).Error().To(Succeed())
	}
	container := func(field string, value any) OmegaMatcher {
		return HaveField("Status.ContainerStatuses", ConsistOf(HaveField(field, value)))
	}
	state := func(state, field string, value any) OmegaMatcher {
		return container(state, And(Not(BeNil()), HaveField(field, value)))
	}
	phase := func(phase corev1.PodPhase) OmegaMatcher { return HaveField("Status.Phase", phase) }

	It("runs init containers in order, and ends a pod whose containers have succeeded", func() {
		pod := create("order", `{restartPolicy: Never, volumes: [{name: v, emptyDir: {}}],
			initContainers: [{name: a, args: [echo a >> /v/f], volumeMounts: &m [{name: v, mountPath: /v}]}, {name: b, args: [echo b >> /v/f], volumeMounts: *m}],
			containers: [{name: c, args: ['cat /v/f; echo $POD'], volumeMounts: *m, env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}]}`)
		Eventually(pod).Should(And(phase(corev1.PodSucceeded), Has(corev1.PodInitialized, true), Has(corev1.PodReady, false), state("State.Terminated", "Reason", "Completed")))
		Expect(logOf("order", corev1.PodLogOptions{Container: "c"})()).To(Equal("a\nb\norder\n"))
	})

	It("fails a pod that is not restarted, with its container's code and last words", func() {
		pod := create("fails", `{restartPolicy: Never, containers: [{name: c, args: [printf why > /dev/termination-log; exit 3]}]}`)
		Eventually(pod).Should(And(phase(corev1.PodFailed), state("State.Terminated", "ExitCode", int32(3)), state("State.Terminated", "Message", "why")))
	})

	It("restarts a container, with its volumes as they were and its earlier log", func() {
		pod := create("restarts", `{volumes: [{name: v, emptyDir: {}}], containers: [{name: c, volumeMounts: [{name: v, mountPath: /v}],
			args: ['if test -e /v/ran; then exec sleep 9999; fi; touch /v/ran; echo first; exit 4']}]}`)
		Eventually(pod).Should(And(Has(corev1.PodReady, true), container("RestartCount", int32(1)), state("LastTerminationState.Terminated", "ExitCode", int32(4))))
		Expect(logOf("restarts", corev1.PodLogOptions{Previous: true})()).To(Equal("first\n"))
	})

	It("waits for the source of a volume, and then for the key of a variable, and says so", func() {
		addConfigMap("variables", nil)
		pod := create("waits", `{restartPolicy: Never, volumes: [{name: v, configMap: {name: files}}], containers: [{name: c, args: ['cat /v/a; echo $B'],
			volumeMounts: [{name: v, mountPath: /v}], env: [{name: B, valueFrom: {configMapKeyRef: {name: variables, key: b}}}]}]}`)
		Eventually(func() (*corev1.EventList, error) {
			return client.CoreV1().Events(namespace).List(ctx, metav1.ListOptions{FieldSelector: "involvedObject.name=waits,reason=FailedMount"})
		}).Should(HaveField("Items", ContainElement(HaveField("Message", `MountVolume.SetUp failed for volume "v" : configmap "files" not found`))))
		Eventually(pod).Should(And(phase(corev1.PodPending), state("State.Waiting", "Reason", "ContainerCreating")))
		addConfigMap("files", map[string]string{"a": "1"})
		Eventually(pod).Should(And(state("State.Waiting", "Reason", "CreateContainerConfigError"), state("State.Waiting", "Message", "couldn't find key b in ConfigMap default/variables")))
		merge("configmaps", "variables", `{"data": {"b": "2"}}`)
		Eventually(logOf("waits", corev1.PodLogOptions{})).Should(Equal("12\n"))
	})

	It("updates a volume but not a subPath, and is Ready as its probe says", func() {
		addConfigMap("switch", map[string]string{"is": "off"})
		pod := create("probed", `{volumes: [{name: v, configMap: {name: switch}}], containers: [{name: c, args: [exec sleep 9999],
			volumeMounts: [{name: v, mountPath: /v}, {name: v, mountPath: /was, subPath: is}],
			readinessProbe: {periodSeconds: 1, failureThreshold: 1, timeoutSeconds: 60, exec: {command: [sh, -c, grep -qx on /v/is && grep -qx off /was]}}}]}`)
		Eventually(pod).Should(And(phase(corev1.PodRunning), Has(corev1.PodReady, false)))
		merge("configmaps", "switch", `{"data": {"is": "on"}}`)
		Eventually(pod).Should(Has(corev1.PodReady, true))
		merge("configmaps", "switch", `{"data": {"is": "off"}}`)
		Eventually(pod).Should(And(Has(corev1.PodReady, false), container("RestartCount", int32(0))))
	})

	It("runs preStop before it signals a deleted pod, and reports the end before the pod goes", func() {
		pod := create("deleted", `{terminationGracePeriodSeconds: 600, containers: [{name: c, args: ['trap "read code < /tmp/code; exit \$code" TERM; echo up; while :; do sleep 0.1; done'],
			lifecycle: {preStop: {exec: {command: [sh, -c, echo 7 > /tmp/code]}}}}]}`, "example.com/look")
		Eventually(logOf("deleted", corev1.PodLogOptions{})).Should(Equal("up\n"))
		Expect(client.CoreV1().Pods(namespace).Delete(ctx, "deleted", metav1.DeleteOptions{})).To(Succeed())
		Eventually(pod).Should(And(phase(corev1.PodFailed), state("State.Terminated", "ExitCode", int32(7))))
		merge("pods", "deleted", `{"metadata": {"finalizers": null}}`)
		Eventually(func() error { _, err := pod(); return err }).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
	})

	It("ends a pod at a deadline that is set while it runs", func() {
		pod := create("overdue", `{terminationGracePeriodSeconds: 1, containers: [{name: c, args: [exec sleep 9999]}]}`)
		Eventually(pod).Should(Has(corev1.PodReady, true))
		merge("pods", "overdue", `{"spec": {"activeDeadlineSeconds": 1}}`)
		Eventually(pod).Should(And(phase(corev1.PodFailed), HaveField("Status.Reason", "DeadlineExceeded")))
	})

	It("gives a pod a token that is bound to it", func() {
		pod := create("bound", `{containers: [{name: c, args: ['cat /var/run/secrets/kubernetes.io/serviceaccount/token; echo; exec sleep 9999']}]}`)
		token := logOf("bound", corev1.PodLogOptions{})
		Eventually(token).Should(HaveSuffix("\n"))
		text, logErr := token()
		found, err := pod()
		Expect(errors.Join(logErr, err)).To(Succeed())
		review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: strings.TrimSpace(text)}}
		Expect(client.AuthenticationV1().TokenReviews().Create(ctx, review, metav1.CreateOptions{})).To(
			HaveField("Status.User.Extra", HaveKeyWithValue("authentication.kubernetes.io/pod-uid", ConsistOf(string(found.UID)))))
	})

	It("shows the end of a log, and no more bytes than are asked for", func() {
		create("tail", `{containers: [{name: c, args: ['echo one; echo two; echo three; exec sleep 9999']}]}`)
		Eventually(logOf("tail", corev1.PodLogOptions{TailLines: new(int64(2))})).Should(Equal("two\nthree\n"))
		Expect(logOf("tail", corev1.PodLogOptions{LimitBytes: new(int64(6))})()).To(Equal("one\ntw"))
		Expect(logOf("tail", corev1.PodLogOptions{LimitBytes: new(int64(99))})()).To(Equal("one\ntwo\nthree\n"))
	})

	for _, p := range protocols {
		Context("over "+p.name, func() {
			streams.specs(p, func(name, spec string) {
				GinkgoHelper()
				Eventually(create(name, spec)).Should(HaveField("Status.ContainerStatuses", ContainElement(HaveField("State.Running", Not(BeNil())))))
			})
		})
	}
}

// Has matches a pod whose condition is there, and is true or false.
func Has(condition corev1.PodConditionType, holds bool) OmegaMatcher {
	status := map[bool]corev1.ConditionStatus{true: corev1.ConditionTrue, false: corev1.ConditionFalse}[holds]
	return HaveField("Status.Conditions", ContainElement(And(HaveField("Type", condition), HaveField("Status", status))))
}
