package fault_test

import (
	"net/url"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"

	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("lose", func() {
	DescribeTable("commits the write and gives the client no reply", func(protocol string) {
		t := trialtest.Start(demo + "faults: [{lose: {verb: create}}]")
		t.Config.NextProtos = []string{protocol}
		t.Typed = kubernetes.NewForConfigOrDie(t.Config)
		Expect(createConfigMap(t, "ca")).To(MatchError(apierrors.IsAlreadyExists, "a refusal, which is not lost"))
		Expect(createConfigMap(t, "x")).To(BeAssignableToTypeOf(&url.Error{}))
		Expect(isStored("x")).To(BeTrue())
		Expect(createConfigMap(t, "x")).To(MatchError(apierrors.IsAlreadyExists, "IsAlreadyExists"))
	}, Entry("over HTTP/2", "h2"), Entry("over HTTP/1.1", "http/1.1"))
})
