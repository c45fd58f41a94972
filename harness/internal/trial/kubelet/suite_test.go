package kubelet_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

func TestKubeletWithServers(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "kubelet")
}

var _ = BeforeSuite(trialtest.StartCluster)
