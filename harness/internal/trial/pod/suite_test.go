package pod_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

func TestPodsWithServers(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "pod")
}

var _ = BeforeSuite(trialtest.StartCluster)
