package helm_test

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/cluster/existing"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = It("removes a release from an existing cluster, and leaves alone what was there", func() {
	ctx := context.Background()
	_, err := trialtest.Cluster.Reset(ctx, nil)
	Expect(err).NotTo(HaveOccurred())
	core := trialtest.Cluster.Client().Core
	_, err = core.ConfigMaps("default").Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "theirs"}}, metav1.CreateOptions{})
	Expect(err).NotTo(HaveOccurred())
	kubeconfig := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
	Expect(trialtest.Cluster.Client().WriteKubeconfig(kubeconfig)).To(Succeed())
	GinkgoT().Setenv("KUBECONFIG", kubeconfig)
	// The embedded cluster's own namespace and binding would be taken for another run's.
	Expect(trialtest.Cluster.Client().RBAC.ClusterRoleBindings().Delete(ctx, cluster.SystemNamespace, metav1.DeleteOptions{})).To(Succeed())
	Expect(core.Namespaces().Delete(ctx, cluster.SystemNamespace, metav1.DeleteOptions{})).To(Succeed())
	system, err := core.Namespaces().Get(ctx, cluster.SystemNamespace, metav1.GetOptions{})
	Expect(err).NotTo(HaveOccurred())
	system.Spec.Finalizers = nil
	Expect(core.Namespaces().Finalize(ctx, system, metav1.UpdateOptions{})).Error().NotTo(HaveOccurred())
	Expect(trialtest.Cluster.Client().AwaitNamespace(ctx, cluster.SystemNamespace, false)).To(Succeed())
	shared, err := existing.Connect(ctx, existing.Options{Context: cluster.ContextName, Patience: 2 * time.Minute})
	Expect(err).NotTo(HaveOccurred())

	// Only the cluster has what the last hook looks up, so no check before the trial knows of it.
	folder := chartOf(configMap("app", "", ""), `{{ if lookup "v1" "ConfigMap" "default" "theirs" }}`+configMap("theirs", "helm.sh/hook: post-install", "")+"{{ end }}")
	all, err := runOn(shared, fmt.Sprintf("cluster: {type: existing}\nsetup: [{chart: %s}]", folder))
	Expect(shared.Stop()).To(Succeed())
	Expect(err).To(MatchError(ContainSubstring("Tardy changes only what it created")))
	Expect(all.story("app", "sh.helm.release.v1.demo.v1")).To(HaveLen(2))
	Expect(core.ConfigMaps("default").List(ctx, metav1.ListOptions{})).To(HaveField("Items", ConsistOf(HaveField("Name", "theirs"))))
	Expect(core.Secrets("default").List(ctx, metav1.ListOptions{})).To(HaveField("Items", BeEmpty()))
})
