package program_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/trial/trialtest"
)

func TestProgramsWithServers(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "program")
}

var _ = BeforeSuite(trialtest.StartCluster)
