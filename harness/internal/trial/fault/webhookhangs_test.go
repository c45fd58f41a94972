package fault_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("webhookDown with hangs", func() {
	It("leaves a call to the webhook's own timeout, and ends only after that", func() {
		t, calls := serveWebhook("Fail", "[{webhookDown: hooks, hangs: true, until: {missed: 1, atMost: 5m}}]")
		setTimeout := func(seconds string) {
			client := trialtest.Cluster.Client()
			patch := []byte(`{"webhooks": [{"name": "check.example.com", "timeoutSeconds": ` + seconds + `}]}`)
			Expect(client.Admission.ValidatingWebhookConfigurations().Patch(ctx, "hooks", types.StrategicMergePatchType, patch, metav1.PatchOptions{})).Error().NotTo(HaveOccurred())
			Expect(client.AwaitWebhookUpdates(ctx, object.ValidatingWebhooks, []string{"hooks"})).To(Succeed())
		}
		setTimeout("2")
		Expect(getConfigMap(t, "ca")).To(Succeed())
		Expect(t.Misses()).To(BeEmpty())
		Expect(createConfigMap(t, "during")).To(MatchError(MatchRegexp(`failed calling webhook "check.example.com".*timeout=2s.*(deadline|Timeout)`)))
		Expect(t.Misses()).To(ConsistOf("create configmaps/demo/during -> held"))
		Eventually(func() []trace.Event { return t.Events(trace.FaultEnd) }).Should(HaveLen(1))
		Expect(t.Events(trace.FaultEnd)[0].At - t.Events(trace.FaultBegin)[0].At).To(BeNumerically(">=", 2*time.Second))
		setTimeout("30")
		Expect(createConfigMap(t, "after")).To(Succeed())
		Expect(calls.Load()).To(BeEquivalentTo(1))
	})
})
