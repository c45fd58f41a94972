package kubelet_test

import (
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"github.com/tardy/tardy/harness/internal/host/container"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("the stand-in's server", Ordered, ContinueOnFailure, func() {
	var t *trialtest.Trial
	BeforeAll(func() {
		if container.Available() != nil {
			Skip(container.Available().Error())
		}
		t = trialtest.Start(`images: {busybox: host}
steps: [{wait: {file: never}, timeout: 5m}]
setup:
  - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: grows}, provisioner: example.com/none, allowVolumeExpansion: true}
  - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: grows, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  - {apiVersion: v1, kind: Pod, metadata: {name: web, namespace: default}, spec: {containers: [{name: c, image: busybox, command: [sleep, "9999"]}, {name: other, image: unmapped}]}}
  - {apiVersion: v1, kind: Pod, metadata: {name: idle, namespace: default}, spec: {containers: [{name: c, image: unmapped}]}}`)
		Expect(t.Kubectl("wait", "-n", "default", "--for=condition=Ready", "--timeout=2m", "pod/web", "pod/idle")).Error().To(Succeed())
	})
	inPod := func(command ...string) (string, error) {
		return t.Kubectl(append([]string{"exec", "-n", "default", "web", "-c", "c", "--"}, command...)...)
	}

	It("lets kubectl copy a folder in and out", func() {
		from, back := GinkgoT().TempDir(), filepath.Join(GinkgoT().TempDir(), "back")
		Expect(os.WriteFile(filepath.Join(from, "file"), []byte("a\x00b"), 0o644)).To(Succeed())
		Expect(t.Kubectl("cp", "-c", "c", from, "default/web:/tmp/folder")).Error().To(Succeed())
		Expect(t.Kubectl("cp", "-c", "c", "default/web:/tmp/folder", back)).Error().To(Succeed())
		Expect(os.ReadFile(filepath.Join(back, "file"))).To(BeEquivalentTo("a\x00b"))
	})

	It("expands a claim that asks for more", func() {
		capacity := func() (string, error) {
			return t.Kubectl("get", "-n", "default", "pvc/data", "-o", "jsonpath={.status.capacity.storage}")
		}
		Eventually(capacity).Should(Equal("1Gi"))
		Expect(t.Kubectl("patch", "-n", "default", "pvc/data", "-p", `{"spec": {"resources": {"requests": {"storage": "2Gi"}}}}`)).Error().To(Succeed())
		Eventually(capacity).Should(Equal("2Gi"))
	})

	It("says why nothing runs where a command is sent", func() {
		Expect(t.KubectlError("exec", "-n", "default", "idle", "--", "true")).To(ContainSubstring("nothing runs in pod"))
		Expect(t.KubectlError("exec", "-n", "default", "web", "-c", "other", "--", "true")).To(ContainSubstring("images does not map unmapped"))
	})

	It("runs a command only for a client whom the API server has authorized", func() {
		Expect(inPod("echo", "allowed")).To(Equal("allowed\n"))
		anonymous := trialtest.Must(rest.HTTPClientFor(rest.AnonymousClientConfig(t.Config)))
		response := trialtest.Must(anonymous.Post(t.Config.Host+"/api/v1/namespaces/default/pods/web/exec?container=c&command=true&stdout=true", "", nil))
		defer response.Body.Close()
		Expect(response).To(HaveHTTPStatus(403))
	})

	It("gives a pod that trusts the cluster's CA the usage of what runs, once its account may read that and nothing else", func() {
		const account = "/var/run/secrets/kubernetes.io/serviceaccount"
		get := func(path string) string {
			said, _ := inPod("sh", "-c", `"$0" --server=https://$1:10250 --certificate-authority=$2/ca.crt --token=$(cat $2/token) get --raw $3`,
				trialtest.Cluster.Kubectl(), container.NodeAddress.String(), account, path)
			return said
		}
		Expect(get("/metrics/resource")).To(ContainSubstring("Forbidden (user=system:serviceaccount:default:default, verb=get, resource=nodes, subresource(s)=[metrics])"))
		Expect(t.Kubectl("create", "clusterrole", "usage", "--verb=get", "--resource=nodes/metrics")).Error().To(Succeed())
		Expect(t.Kubectl("create", "clusterrolebinding", "usage", "--clusterrole=usage", "--serviceaccount=default:default")).Error().To(Succeed())
		Eventually(get).WithArguments("/metrics/resource").WithTimeout(time.Minute).Should(And(
			MatchRegexp(`(?m)^node_cpu_usage_seconds_total [1-9][\d.]* \d{13}$`),
			ContainSubstring(`container_memory_working_set_bytes{container="c",namespace="default",pod="idle"} 1.6777216e+07 `)))
		Expect(get("/containerLogs/default/web/c")).To(ContainSubstring("subresource(s)=[proxy]"))
	})

	It("refuses a pod that calls it with no valid token", func() {
		said, _ := inPod(trialtest.Cluster.Kubectl(), "--server=https://"+container.NodeAddress.String()+":10250", "--insecure-skip-tls-verify", "--token=none",
			"get", "--raw", "/containerLogs/default/web/c")
		Expect(said).To(ContainSubstring("You must be logged in"))
	})

	It("listens in the pods' network and not in the machine's, where the way to it is on loopback", func() {
		const ownAddress = "010200C0:280A" // 192.0.2.1:10250, as Linux lists it
		Expect(os.ReadFile("/proc/self/net/tcp")).NotTo(ContainSubstring(ownAddress))
		Expect(t.Config.Host).To(HavePrefix("https://127.0.0.1:"))
	})
})
