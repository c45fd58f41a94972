package store_test

import (
	"context"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster/store"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

func TestStoreWithServers(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "store")
}

var _ = BeforeSuite(trialtest.StartCluster)

var (
	ctx context.Context
	// subject is a second store of the suite's cluster, so that the specs can choose its hooks.
	subject *store.Store
	// forgotten counts the times that it had admission forget.
	forgotten int
)

var _ = BeforeEach(func() {
	ctx = trialtest.BoundedContext()
	etcd := trialtest.Must(clientv3.New(clientv3.Config{Endpoints: []string{"unix://" + filepath.Join(trialtest.Cluster.Folder(), "etcd.sock")}, Logger: zap.NewNop()}))
	DeferCleanup(func() { _ = etcd.Close() }) // a spec may have closed it
	forgotten = 0
	subject = &store.Store{Etcd: etcd, Client: trialtest.Cluster.Client(), Forget: func(context.Context) error { forgotten++; return nil }}
	subject.Fail = func(err error) {
		defer GinkgoRecover()
		Fail(err.Error())
	}
	trialtest.Must(trialtest.Cluster.Reset(ctx, nil))
	Expect(subject.Begin(ctx)).To(Succeed())
})

// put applies a manifest of a built-in kind, by default in the namespace default.
func put(manifest string) *object.Object {
	GinkgoHelper()
	o := trialtest.Parse(manifest)
	r, _ := object.NewCatalog(object.Builtin()).ByKind(o.GroupVersionKind().GroupKind())
	if r.Namespaced && o.GetNamespace() == "" {
		o.SetNamespace("default")
	}
	return trialtest.Must(subject.Client.Apply(ctx, r, o))
}

func putConfigMap(name, value string) *object.Object {
	GinkgoHelper()
	return put("{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}, data: {value: " + value + "}}")
}

func deleteConfigMap(name string) {
	GinkgoHelper()
	Expect(subject.Client.Core.ConfigMaps("default").Delete(ctx, name, metav1.DeleteOptions{})).To(Succeed())
}

// configMaps returns the value of each, from the server's cache, which is where a program's first list looks.
func configMaps() map[string]string {
	GinkgoHelper()
	values := map[string]string{}
	for _, item := range trialtest.Must(subject.Client.Core.ConfigMaps("default").List(ctx, metav1.ListOptions{ResourceVersion: "0"})).Items {
		values[item.Name] = item.Data["value"]
	}
	return values
}

func reset(crds ...*object.Object) []object.Resource {
	GinkgoHelper()
	return trialtest.Must(subject.Reset(ctx, crds))
}
