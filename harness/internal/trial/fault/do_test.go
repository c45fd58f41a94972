package fault_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

var _ = Describe("do", func() {
	It("replaces an object between a client's read and its write", func() {
		t := trialtest.Start(demo + `faults:
  - from: {response: {verb: get, name: ca}}
    do: [{delete: cm/demo/ca}, {apply: {apiVersion: v1, kind: ConfigMap, metadata: {namespace: demo, name: ca}}}]`)
		read, err := t.Typed.CoreV1().ConfigMaps("demo").Get(ctx, "ca", get)
		Expect(err).NotTo(HaveOccurred())
		Expect(read.Labels).To(HaveKey("role"))
		_, err = t.Typed.CoreV1().ConfigMaps("demo").Update(ctx, read, metav1.UpdateOptions{})
		Expect(err).To(MatchError(apierrors.IsConflict, "IsConflict"))
	})
})
