package trial_test

import (
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

// peersCRD stores a version that is not the preferred one, and converts with a webhook that is never there.
const peersCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: peers.versions.example.com}
spec:
  group: versions.example.com
  names: {plural: peers, kind: Peer}
  scope: Cluster
  conversion:
    strategy: Webhook
    webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: default, name: none}}}
  versions:
    - {name: v1alpha1, served: true, storage: false, schema: &schema {openAPIV3Schema: {type: object}}}
    - {name: v1beta1, served: true, storage: true, schema: *schema}
    - {name: v1, served: true, storage: false, schema: *schema}
`

var _ = Describe("a restore with a CRD that has several versions", func() {
	reset := func() []object.Resource {
		GinkgoHelper()
		resources, err := trialtest.Cluster.Reset(ctx, []*object.Object{trialtest.Parse(peersCRD)})
		Expect(err).NotTo(HaveOccurred())
		return resources
	}
	peers := func(version string) object.Resource {
		return object.Resource{Group: "versions.example.com", Version: version, Plural: "peers", Kind: "Peer"}
	}

	It("gives the same resources each time, in their preferred versions", func() {
		first := reset()
		Expect(first).To(ContainElements(peers("v1"), And(HaveField("Kind", "HorizontalPodAutoscaler"), HaveField("Version", "v2"))))
		for range 10 {
			again, _, err := trialtest.Cluster.Client().Resources(ctx)
			Expect(err).NotTo(HaveOccurred())
			Expect(slices.EqualFunc(again, first, func(a, b object.Resource) bool { return a.GVR() == b.GVR() })).To(BeTrue(), "the order has changed")
		}
	})

	DescribeTable("leaves each version served and empty", func(change string) {
		reset()
		client := trialtest.Cluster.Client()
		_, err := client.For(peers("v1beta1"), "").Create(ctx, trialtest.Parse(`{apiVersion: versions.example.com/v1beta1, kind: Peer, metadata: {name: left}}`), metav1.CreateOptions{})
		Expect(err).NotTo(HaveOccurred())
		before, err := client.For(object.CRDs, "").Patch(ctx, "peers.versions.example.com", types.JSONPatchType, fmt.Appendf(nil, "[%s]", change), metav1.PatchOptions{})
		Expect(err).NotTo(HaveOccurred())
		reset()
		// Without a write to the CRD, the server would keep the caches that are stuck on the deletion for 30 s.
		after, err := client.For(object.CRDs, "").Get(ctx, before.GetName(), metav1.GetOptions{})
		Expect(err).NotTo(HaveOccurred())
		Expect(after.GetResourceVersion()).NotTo(Equal(before.GetResourceVersion()))
		Expect(object.Text(after, "spec", "conversion", "webhook", "clientConfig", "service", "name")).To(Equal("none"))
		for _, version := range []string{"v1alpha1", "v1beta1", "v1"} {
			// A program's first list is answered from the version's own cache, however old that is.
			cached, err := client.For(peers(version), "").List(ctx, metav1.ListOptions{ResourceVersion: "0"})
			Expect(err).NotTo(HaveOccurred())
			Expect(cached.Items).To(BeEmpty())
		}
	},
		Entry("when the CRD is unchanged", ""),
		Entry("when its webhook was changed", `{"op": "replace", "path": "/spec/conversion/webhook/clientConfig/service/name", "value": "other"}`),
		Entry("when a version was no longer served", `{"op": "replace", "path": "/spec/versions/0/served", "value": false}`))
})
