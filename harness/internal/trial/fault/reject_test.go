package fault_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("reject", func() {
	It("answers exactly as the server does, in protobuf and in JSON", func() {
		t := trialtest.Start(demo + "faults: [{reject: {verb: get, name: absent}, code: 404, times: 2}, {reject: {verb: create, name: ca}, code: 409}]")
		inJSON := func() error {
			_, err := t.Dynamic.Resource(configMaps).Namespace("demo").Get(ctx, "absent", get)
			return err
		}
		injected := []error{getConfigMap(t, "absent"), inJSON(), createConfigMap(t, "ca")}
		Expect(t.Misses()).To(HaveLen(3))
		Expect([]error{getConfigMap(t, "absent"), inJSON(), createConfigMap(t, "ca")}).To(And(Equal(injected), HaveEach(HaveOccurred())))
		Expect(t.Misses()).To(HaveLen(3))
	})

	It("starts at the nth request, stops after times, and keeps them from the server", func() {
		t := trialtest.Start(demo + "faults: [{reject: {verb: create, resource: cm, nth: 2}, times: 2, code: 503, message: try later}]")
		Expect(createConfigMap(t, "one")).To(Succeed())
		Expect(createConfigMap(t, "two")).To(MatchError(apierrors.IsServiceUnavailable, "IsServiceUnavailable"))
		Expect(t.KubectlError("create", "cm", "two", "-n", "demo")).To(ContainSubstring("try later"))
		Expect(isStored("two")).To(BeFalse())
		Expect(createConfigMap(t, "two")).To(Succeed())
	})

	It("sends Retry-After with a 429, so that client-go tries again by itself", func() {
		t := trialtest.Start(demo + "faults: [{reject: {verb: get}, code: 429}]")
		Expect(getConfigMap(t, "ca")).To(Succeed())
		Expect(verbs(t)).To(Equal([]string{"get", "get"}))
	})
})

var _ = It("takes a watch that streams the initial objects for a list", func() {
	t := trialtest.Start(demo + "faults: [{reject: {verb: list, resource: cm}}]")
	configMaps := t.Typed.CoreV1().ConfigMaps("demo")
	plain, err := configMaps.Watch(ctx, metav1.ListOptions{})
	Expect(err).NotTo(HaveOccurred())
	plain.Stop()
	streaming := metav1.ListOptions{SendInitialEvents: new(true), ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan, AllowWatchBookmarks: true}
	Expect(configMaps.Watch(ctx, streaming)).Error().To(MatchError(apierrors.IsInternalError, "IsInternalError"))
})
