package kubelet

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func podOf(t *testing.T, spec string) *corev1.Pod {
	t.Helper()
	var pod corev1.Pod
	err := yaml.UnmarshalStrict([]byte(spec), &pod.Spec)
	if err != nil {
		t.Fatal(err)
	}
	return &pod
}

func TestTheBackOffStartsAfreshAfterALongRun(t *testing.T) {
	var loop crashLoop
	var got []int
	for _, lasted := range []time.Duration{time.Second, time.Second, 9 * time.Minute, time.Hour, time.Second} {
		got = append(got, loop.next(lasted))
	}
	if !slices.Equal(got, []int{0, 1, 2, 0, 1}) {
		t.Errorf("got %v", got)
	}
}

func TestWhatAPodDoesNotGetIsNamed(t *testing.T) {
	got := lacksOf(podOf(t, `
securityContext: {sysctls: [{name: net.core.somaxconn, value: "9"}]}
volumes: [{name: trust, projected: {sources: [{clusterTrustBundle: {name: roots, path: ca}}, {podCertificate: {signerName: example.com/a}}]}}]
initContainers: [{name: beside, restartPolicy: Always}]
containers:
  - name: app
    restartPolicy: Never
    volumeMounts: [{name: trust, mountPath: /trust}]
    env: [{name: PLAIN, value: a}, {name: KEY, valueFrom: {fileKeyRef: {volumeName: v, path: p, key: k}}}]`))
	want := lacks{
		"its sysctls", "the clusterTrustBundle in the volume trust", "the podCertificate in the volume trust",
		"the variable KEY from a file", "the restart rules of app",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAPodCanDoWithoutTheClustersDNS(t *testing.T) {
	got := resolverFile(podOf(t, "{dnsPolicy: None, dnsConfig: {nameservers: [127.0.0.1]}}"))
	if got != "nameserver 127.0.0.1\n" {
		t.Errorf("got %q", got)
	}
}
