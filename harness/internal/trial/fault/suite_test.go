package fault_test

import (
	"context"
	"slices"
	"sync"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

func TestFaults(t *testing.T) {
	RegisterFailHandler(Fail)
	klog.SetLogger(GinkgoLogr)
	RunSpecs(t, "faults")
}

var _ = BeforeSuite(trialtest.StartCluster)

var (
	ctx        = context.Background()
	get        = metav1.GetOptions{}
	list       = metav1.ListOptions{}
	configMaps = corev1.SchemeGroupVersion.WithResource("configmaps")
	widgets    = schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "widgets"}

	bothInformers = []TableEntry{Entry("that streams its list", true), Entry("that lists and then watches", false)}
)

const demo = `
setup:
  - {apiVersion: v1, kind: Namespace, metadata: {name: demo}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {namespace: demo, name: ca, labels: {role: ca}}}
`

func beNotFound() OmegaMatcher { return MatchError(apierrors.IsNotFound, "IsNotFound") }

func getConfigMap(t *trialtest.Trial, name string) error {
	_, err := t.Typed.CoreV1().ConfigMaps("demo").Get(ctx, name, get)
	return err
}

func createConfigMap(t *trialtest.Trial, name string) error {
	_, err := t.Typed.CoreV1().ConfigMaps("demo").Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	return err
}

// isStored asks the server directly, past every fault.
func isStored(name string) bool {
	_, err := trialtest.Cluster.Client().Core.ConfigMaps("demo").Get(ctx, name, get)
	return err == nil
}

func inBackground(work func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	return done
}

type watchListSupport bool

func (s watchListSupport) IsWatchListSemanticsUnSupported() bool { return !bool(s) }

// inform starts an informer of the namespace's ConfigMaps. It returns the names that it has added, in order.
func inform(t *trialtest.Trial, streaming bool) func() []string {
	GinkgoHelper()
	source := cache.NewListWatchFromClient(t.Typed.CoreV1().RESTClient(), "configmaps", "demo", fields.OneTermNotEqualSelector("metadata.name", "kube-root-ca.crt"))
	informer := cache.NewSharedInformer(cache.ToListWatcherWithWatchListSemantics(source, watchListSupport(streaming)), &corev1.ConfigMap{}, 0)
	var mutex sync.Mutex
	var added []string
	handler, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(object any) {
		mutex.Lock()
		defer mutex.Unlock()
		added = append(added, object.(*corev1.ConfigMap).Name)
	}})
	Expect(err).NotTo(HaveOccurred())
	running, stop := context.WithCancel(ctx)
	DeferCleanup(stop)
	go informer.RunWithContext(running)
	Eventually(handler.HasSynced).Should(BeTrue())
	Eventually(func() []string { return verbs(t) }).Should(ContainElement("watch"))
	Expect(slices.Contains(verbs(t), "list")).To(Equal(!streaming))
	return func() []string {
		mutex.Lock()
		defer mutex.Unlock()
		return slices.Clone(added)
	}
}

// verbs returns those of the client's requests that have been answered.
func verbs(t *trialtest.Trial) []string {
	var all []string
	for _, reply := range t.Events(trace.Response) {
		if reply.Program == "client" {
			all = append(all, reply.Verb)
		}
	}
	return all
}
