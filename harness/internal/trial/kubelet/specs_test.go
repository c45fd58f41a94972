package kubelet_test

import (
	. "github.com/onsi/ginkgo/v2"
	"k8s.io/client-go/rest"

	"github.com/tardy/tardy/harness/internal/host/container"
	"github.com/tardy/tardy/harness/internal/trial/trialtest"
	"github.com/tardy/tardy/internal/kubelettest"
)

var _ = Describe("the stand-in, like a real kubelet,", Ordered, ContinueOnFailure, func() {
	kubelettest.Specs(func() *rest.Config {
		if container.Available() != nil {
			Skip(container.Available().Error())
		}
		return trialtest.Start("images: {busybox: host}\nsteps: [{wait: {file: never}, timeout: 5m}]").Config
	})
})
