package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
)

const module = "github.com/tardy/tardy"

const usersSuite = `package races_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"` + module + `/harness/spec"
)

func TestRaces(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "races")
}

var _ = spec.Scenarios("scenarios")
`

var _ = Describe("outside the checkout, the last commit", Label("nightly", "install"), func() {
	var dir string
	BeforeEach(func() {
		dir = folder(map[string]string{"races_test.go": usersSuite, "scenarios/s.yaml": header("s") + late + gate("kubectl wait --for=create cm/ca")})
	})
	// shell runs a line in which Go finds the module in this repository.
	shell := func(line string) *gexec.Session {
		cmd := exec.Command("/bin/sh", "-ec", line)
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), "GOBIN="+filepath.Join(dir, "bin"), "GOPRIVATE="+module,
			"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+root+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
		session := start(cmd)
		Eventually(session, 4*patience).Should(gexec.Exit(0))
		return session
	}

	It("installs by go install, and runs a scenario", func() {
		session := shell("go install " + module + "/cmd/tardy@HEAD; bin/tardy version; bin/tardy run scenarios")
		Expect(session.Out).To(gbytes.Say(`(?s)tardy version v\d.*PASS s `))
	})

	It("is a library for another module's Ginkgo suite", func() {
		Expect(shell("go mod init races; go get " + module + "@HEAD; go test -mod=mod -v .").Out).To(gbytes.Say("1 Passed"))
	})
})
