package trial_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

// messes are things that a trial can leave behind.
var messes = []string{
	`{apiVersion: v1, kind: ConfigMap, metadata: {name: stuck, finalizers: [example.com/never]}}`,
	trialtest.WidgetCRD,
	`{apiVersion: v1, kind: Namespace, metadata: {name: stuck, finalizers: [example.com/never]}}`,
	`{apiVersion: v1, kind: Service, metadata: {name: fixed}, spec: {type: NodePort, clusterIP: 10.96.7.7, ports: [{port: 80, nodePort: 30007}]}}`,
	`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 3, selector: {matchLabels: {a: b}},
	  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: c}]}}}}`,
	`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: everyone},
	  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}, subjects: [{kind: User, name: nobody}]}`,
	`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.gone.example.com},
	  spec: {group: gone.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: default, name: gone}}}`,
	`{apiVersion: v1, kind: LimitRange, metadata: {name: limits}, spec: {limits: [{type: Container, default: {cpu: "1"}}]}}`,
	`{apiVersion: v1, kind: ResourceQuota, metadata: {name: none}, spec: {hard: {pods: "0"}}}`,
	`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: closed},
	  webhooks: [{name: closed.example.com, clientConfig: {service: {namespace: default, name: gone}}, sideEffects: None,
	  admissionReviewVersions: [v1], rules: [{operations: [CREATE], apiGroups: ["*"], apiVersions: ["*"], resources: ["*"]}]}]}`,
}

var _ = Describe("the restore between trials", func() {
	// view is what a program can see of the cluster, including how admission and RBAC treat it.
	view := func(t *trialtest.Trial) []string {
		GinkgoHelper()
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "probe"}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "c"}}}}
		dryRun := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
		admitted, err := t.Typed.CoreV1().Pods("default").Create(ctx, pod, dryRun)
		Expect(err).NotTo(HaveOccurred())
		Expect(admitted.Spec.Containers[0].Resources).To(BeZero())
		_, err = t.Typed.CoreV1().Pods("stuck").Create(ctx, pod, dryRun)
		Expect(err).To(MatchError(`namespaces "stuck" not found`))
		Expect(t.KubectlError("get", "secrets", "--as=nobody")).To(ContainSubstring("Forbidden"))
		lists, err := t.Typed.Discovery().ServerPreferredResources()
		Expect(err).NotTo(HaveOccurred())
		resources, err := discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"watch"}}, lists))
		Expect(err).NotTo(HaveOccurred())
		var seen []string
		for resource := range resources {
			// From the server's caches, which is where informers look.
			objects, err := t.Dynamic.Resource(resource).List(ctx, metav1.ListOptions{ResourceVersion: "0"})
			Expect(err).NotTo(HaveOccurred())
			for _, o := range objects.Items {
				if !strings.HasPrefix(o.GetName(), "apiserver-") && o.GetName() != "kube-apiserver-legacy-service-account-token-tracking" {
					seen = append(seen, fmt.Sprint(resource.Resource, "/", o.GetNamespace(), "/", o.GetName(), o.GetLabels()))
				}
			}
		}
		return slices.Sorted(slices.Values(seen))
	}

	It("shows a trial nothing of what the one before left", func() {
		t := trialtest.Start("")
		clean := view(t)
		random := rand.New(rand.NewPCG(1, 2))
		for round := range 4 {
			Expect(t.Kubectl("label", "namespace", "default", "touched=yes")).Error().To(Succeed())
			for i, mess := range messes {
				if round == 0 || random.IntN(2) == 0 && !strings.Contains(mess, "LimitRange") {
					file := filepath.Join(t.Dir, fmt.Sprint(i, ".yaml"))
					Expect(os.WriteFile(file, []byte("---\n"+strings.ReplaceAll(mess, "\t", " ")), 0o644)).To(Succeed())
					output, err := t.Kubectl("create", "--validate=false", "-f", file)
					Expect(err).NotTo(HaveOccurred(), output)
				}
			}
			Expect(t.Kubectl("delete", "--wait=false", "--ignore-not-found", "cm/stuck", "ns/stuck", "ns/kube-node-lease", "clusterrole/view")).Error().To(Succeed())
			t.Stop()
			t = trialtest.Start("")
			Expect(view(t)).To(Equal(clean), "after round %d", round)
		}
	})
})

var _ = Describe("etcd's history", func() {
	It("is dropped as trials go by", func() {
		t := trialtest.Start("")
		first, err := t.Typed.CoreV1().ConfigMaps("default").Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "first"}}, metav1.CreateOptions{})
		Expect(err).NotTo(HaveOccurred())
		// The server has no cache of Events, so this asks etcd.
		listThen := func() error {
			_, err := t.Typed.CoreV1().Events("default").List(ctx, metav1.ListOptions{ResourceVersion: first.ResourceVersion, ResourceVersionMatch: metav1.ResourceVersionMatchExact})
			return err
		}
		Expect(listThen()).To(Succeed())
		for range 2 {
			for range 300 { // the restore's deletes double that, which makes a compaction due
				Expect(t.Typed.CoreV1().ConfigMaps("default").Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "c-"}}, metav1.CreateOptions{})).Error().To(Succeed())
			}
			t.Stop()
			t = trialtest.Start("")
		}
		Expect(listThen()).To(MatchError(apierrors.IsResourceExpired, "IsResourceExpired"))
	})
})

var _ = Describe("the built-in resources", func() {
	It("are those of the real server", func() {
		trialtest.Start("")
		actual, _, err := trialtest.Cluster.Client().Resources(ctx)
		Expect(err).NotTo(HaveOccurred())
		describe := func(resources []object.Resource) (lines []string) {
			for _, r := range resources {
				lines = append(lines, fmt.Sprint(r.Key(), r.Kind, r.Aliases, r.Namespaced))
			}
			return lines
		}
		Expect(describe(object.Builtin())).To(ConsistOf(describe(actual)))
	})
})
