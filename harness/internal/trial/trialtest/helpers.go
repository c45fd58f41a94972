package trialtest

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/tardy/tardy/harness/internal/base/object"
)

// BoundedContext returns one that ends with the spec. Its deadline is only there so that no spec hangs.
func BoundedContext() context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	DeferCleanup(cancel)
	return ctx
}

// Must returns the value, and fails the spec on an error.
func Must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

// Parse returns the object of a manifest.
func Parse(manifest string) *object.Object {
	GinkgoHelper()
	o := &object.Object{}
	Expect(yaml.Unmarshal([]byte(manifest), o)).To(Succeed())
	return o
}
