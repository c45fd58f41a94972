package fault_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("unserved", func() {
	placeholders := schema.GroupVersionResource{Group: "metrics.example.com", Version: "v1", Resource: "placeholders"}

	expectUnserved := func(t *trialtest.Trial) {
		GinkgoHelper()
		client, err := rest.HTTPClientFor(t.Config)
		Expect(err).NotTo(HaveOccurred())
		Expect(client.Get(t.Config.Host + "/apis/metrics.example.com/v1")).To(And(
			HaveHTTPStatus(http.StatusServiceUnavailable), HaveHTTPHeaderWithValue("Content-Type", HavePrefix("text/plain"))))
		Expect(t.Dynamic.Resource(placeholders).List(ctx, list)).Error().To(MatchError(apierrors.IsServiceUnavailable, "IsServiceUnavailable"))
		for _, legacy := range []bool{false, true} {
			client := discovery.NewDiscoveryClientForConfigOrDie(t.Config)
			client.UseLegacyDiscovery = legacy
			_, _, err = client.ServerGroupsAndResources()
			failed, _ := discovery.GroupDiscoveryFailedErrorGroups(err)
			Expect(failed).To(And(HaveLen(1), HaveKey(placeholders.GroupVersion())))
		}
		Expect(t.Kubectl("get", "apiservice", "v1.metrics.example.com")).To(ContainSubstring("False (FailedDiscoveryCheck)"))
	}

	It("registers an API that answers 503 and fails in discovery, and backs it afterwards", func() {
		t := trialtest.Start("faults: [{unserved: metrics.example.com/v1, until: END}]")
		expectUnserved(t)
		Expect(t.Misses()).To(ContainElements("list placeholders -> 503", "get /apis -> metrics.example.com/v1 is stale"))
		t.End()
		Expect(t.Kubectl("get", "placeholders")).To(ContainSubstring("No resources found"))
	})

	It("takes away the backend of an API that is being served", func() {
		t := trialtest.Start("faults: [{unserved: metrics.example.com/v1, from: BEGIN, until: END}]")
		Expect(t.Dynamic.Resource(placeholders).List(ctx, list)).Error().To(Succeed())
		t.Begin()
		expectUnserved(t)
		t.End()
		Expect(t.Dynamic.Resource(placeholders).List(ctx, list)).Error().To(Succeed())
	})

	It("leaves a CRD existing, not Established, absent from discovery and answering 404", func() {
		t := trialtest.Start("setup: [" + trialtest.WidgetCRD + ", {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}]\n" +
			"faults: [{unserved: crd/widgets.example.com, until: END}]")
		Expect(t.Kubectl("get", "crd", "widgets.example.com", "-o", "json")).NotTo(ContainSubstring("Established"))
		Expect(t.Dynamic.Resource(widgets).List(ctx, list)).Error().To(And(beNotFound(), MatchError("the server could not find the requested resource")))
		Expect(t.KubectlError("get", "widgets")).To(ContainSubstring("doesn't have a resource type"))
		t.End()
		Expect(t.Kubectl("get", "wd", "-o", "name")).To(Equal("widget.example.com/w\n"))
	})
})
