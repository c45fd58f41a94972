package existing

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

func TestExistingWithServers(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "existing")
}

var _ = BeforeSuite(trialtest.StartCluster)

var (
	ctx context.Context
	// owner is the client of whoever made the cluster, which is the suite's embedded one.
	owner   *cluster.Client
	options = Options{Context: cluster.ContextName, Patience: 2 * time.Minute}
	catalog = object.NewCatalog(object.Builtin())
)

var _ = BeforeEach(func() {
	ctx = trialtest.BoundedContext()
	owner = trialtest.Cluster.Client()
	trialtest.Must(trialtest.Cluster.Reset(ctx, nil))
	kubeconfig := filepath.Join(GinkgoT().TempDir(), "config")
	Expect(owner.WriteKubeconfig(kubeconfig)).To(Succeed())
	GinkgoT().Setenv("KUBECONFIG", kubeconfig)
	// The embedded cluster's own namespace and binding would be taken for another run's.
	Expect(owner.RBAC.ClusterRoleBindings().Delete(ctx, cluster.SystemNamespace, metav1.DeleteOptions{})).To(Succeed())
	Expect(owner.Core.Namespaces().Delete(ctx, cluster.SystemNamespace, metav1.DeleteOptions{})).To(Succeed())
	namespace := trialtest.Must(owner.Core.Namespaces().Get(ctx, cluster.SystemNamespace, metav1.GetOptions{}))
	namespace.Spec = corev1.NamespaceSpec{}
	trialtest.Must(owner.Core.Namespaces().Finalize(ctx, namespace, metav1.UpdateOptions{}))
	Expect(owner.AwaitNamespace(ctx, cluster.SystemNamespace, false)).To(Succeed())
})

// create makes an object of a built-in kind, and returns its name.
func create(client *cluster.Client, manifest string) object.ID {
	GinkgoHelper()
	o := trialtest.Parse(manifest)
	id, _ := catalog.Identify(o)
	trialtest.Must(client.For(catalog.Get(id.Resource), id.Namespace).Create(ctx, o, metav1.CreateOptions{}))
	return id
}

func configMap(name string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: " + name + "}}"
}

// find returns nil for an object that is not there.
func find(id object.ID) *object.Object {
	GinkgoHelper()
	o, err := owner.For(catalog.Get(id.Resource), id.Namespace).Get(ctx, id.Name, metav1.GetOptions{})
	Expect(cluster.IgnoreMissing(err)).To(Succeed())
	return o
}

func remove(client *cluster.Client, id object.ID) {
	GinkgoHelper()
	Expect(client.For(catalog.Get(id.Resource), id.Namespace).Delete(ctx, id.Name, metav1.DeleteOptions{})).To(Succeed())
}

func follow(c *Cluster) *object.Mirror {
	GinkgoHelper()
	mirror := object.NewMirror(object.NewCatalog(trialtest.Must(c.Reset(ctx, nil))))
	DeferCleanup(trialtest.Must(c.Follow(ctx, mirror.Apply)))
	return mirror
}

var (
	systemNamespace = object.Namespaces.ID("", cluster.SystemNamespace)
	systemBinding   = object.ID{Resource: object.ClusterRoleBindings, Name: cluster.SystemNamespace}
)

var _ = Describe("a run", func() {
	It("has the cluster to itself from its start to its end", func() {
		first := trialtest.Must(Connect(ctx, options))
		trialtest.Must(first.Reset(ctx, nil))
		Expect(Connect(ctx, options)).Error().To(MatchError(ContainSubstring("Another run is using this cluster")))
		Expect([]*object.Object{find(systemNamespace), find(systemBinding)}).NotTo(ContainElement(BeNil()))

		left := create(first.Client(), configMap("left"))
		Expect(first.Stop()).To(Succeed())
		Expect([]*object.Object{find(systemNamespace), find(systemBinding), find(left)}).To(HaveEach(BeNil()))
	})

	It("takes back its own part of a start that fails half way", func() {
		create(owner, "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: tardy-system}, roleRef: {kind: ClusterRole, name: view}}")
		Expect(Connect(ctx, options)).Error().To(MatchError(ContainSubstring("or one was killed")))
		Expect(find(systemNamespace)).To(BeNil())
		Expect(find(systemBinding)).NotTo(BeNil())
	})

	It("knows a cluster with controllers by its default ServiceAccount", func() {
		without := trialtest.Must(Connect(ctx, options))
		Expect(without.HasControllers()).To(BeFalse())
		Expect(without.Stop()).To(Succeed())
		create(owner, "{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: default, name: default}}")
		Expect(owner.AwaitNamespace(ctx, cluster.SystemNamespace, false)).To(Succeed())
		Expect(trialtest.Must(Connect(ctx, options)).HasControllers()).To(BeTrue())
	})
})

var _ = Describe("a trial", func() {
	var c *Cluster
	BeforeEach(func() { c = trialtest.Must(Connect(ctx, options)) })

	It("loses what it and its programs created, and nothing else", func() {
		changed, replaced := create(owner, configMap("changed")), create(owner, configMap("replaced"))
		follow(c)
		meanwhile := create(owner, configMap("meanwhile"))
		Expect(c.Client().NudgeIn(ctx, object.ConfigMaps, "default", changed.Name)).To(Succeed())
		remove(c.Client(), replaced)
		create(c.Client(), configMap("replaced"))
		mine := []object.ID{
			create(c.Client(), "{apiVersion: v1, kind: Namespace, metadata: {name: mine}}"),
			create(c.Client(), "{apiVersion: v1, kind: Secret, metadata: {namespace: mine, name: inside}}"),
			create(c.Client(), configMap("gone-already")),
			create(owner, configMap("a-programs")),
		}
		remove(owner, mine[2])
		c.Wrote(mine[3], true)
		c.Wrote(object.ID{Resource: "gadgets.example.com", Name: "whose-crd-is-gone"}, true)

		interrupted, interrupt := context.WithCancel(ctx)
		interrupt()
		_, _ = c.Reset(interrupted, nil) // it may fail to list the resources, but only after it has cleaned up
		Expect(mine).To(HaveEach(WithTransform(find, BeNil())))
		Expect([]object.ID{changed, replaced, meanwhile}).To(HaveEach(WithTransform(find, Not(BeNil()))))
	})

	It("sees what was there, what is written and deleted, and the objects of a CRD that comes later", func() {
		before := create(owner, configMap("before"))
		// An aggregated API that is down can be neither listed nor watched.
		create(owner, `{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.down.example.com},
  spec: {group: down.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: default, name: none}}}`)
		mirror := follow(c)
		Expect(mirror.Get(before)).NotTo(BeNil())

		remove(owner, before)
		crd := create(owner, trialtest.WidgetCRD)
		Expect(owner.AwaitCRD(ctx, crd.Name)).To(Succeed())
		widgets := object.DefinedBy(find(crd))
		catalog.Add(widgets)
		widget := create(owner, "{apiVersion: example.com/v1, kind: Widget, metadata: {namespace: default, name: new}}")
		Eventually(mirror.Get).WithArguments(widget).ShouldNot(BeNil())
		Eventually(mirror.Get).WithArguments(before).Should(BeNil())

		stored := trialtest.Cluster.Revision()
		revision := c.Revision()
		Expect(revision).To(BeNumerically(">=", stored))
		Eventually(mirror.Revision).Should(BeNumerically(">=", revision))
	})

	DescribeTable("takes finalizers off what it created", func(controllers bool, waited time.Duration, left ...string) {
		id := create(c.Client(), configMap("held, finalizers: [example.com/operator, service.kubernetes.io/load-balancer-cleanup]"))
		c.controllers = controllers
		for range 2 { // the first look deletes it
			Expect(c.removeOne(ctx, object.ConfigMaps, id, time.Now().Add(-waited))).To(MatchError(ContainSubstring("is still there")))
		}
		if len(left) == 0 {
			Expect(find(id)).To(BeNil())
		} else {
			Expect(find(id).GetFinalizers()).To(Equal(left))
		}
	},
		// A start in the future keeps a slow machine within the grace.
		Entry("not while their owners have time", true, -time.Hour, "example.com/operator", "service.kubernetes.io/load-balancer-cleanup"),
		Entry("after 10 s, but for Kubernetes' own", true, 10*time.Second, "service.kubernetes.io/load-balancer-cleanup"),
		Entry("after 10 s, and Kubernetes' own too if no controller would", false, 10*time.Second))

	It("names what it could not remove", func() {
		create(c.Client(), configMap("held, finalizers: [service.kubernetes.io/load-balancer-cleanup]"))
		c.controllers = true
		c.options.Patience = 200 * time.Millisecond
		Expect(c.Reset(ctx, nil)).Error().To(MatchError(HavePrefix("cannot remove what the trial created, [configmaps/default/held]")))
	})
})
