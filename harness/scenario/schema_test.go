package scenario_test

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/tardy/tardy/harness/scenario"
)

var _ = Describe("the schema", func() {
	It("is what the Go types generate; if not, run make schema", func() {
		Expect(exec.Command("go", "run", "../internal/tools/schemagen").Output()).To(MatchJSON(scenario.Schema()))
	})

	It("takes every scenario of the project and the sample plans, and refuses mistakes", func() {
		parsed, err := jsonschema.UnmarshalJSON(bytes.NewReader(scenario.Schema()))
		compiler := jsonschema.NewCompiler()
		Expect(errors.Join(err, compiler.AddResource("schema.json", parsed))).To(Succeed())
		validate := func(text string) error {
			data, err := yaml.YAMLToJSON([]byte(text))
			Expect(err).NotTo(HaveOccurred())
			document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
			Expect(err).NotTo(HaveOccurred())
			return compiler.MustCompile("schema.json").Validate(document)
		}
		scenarios, _ := filepath.Glob("../../scenarios/*/*.yaml")
		samples, _ := filepath.Glob("../internal/plan/testdata/*.yaml")
		Expect([][]string{scenarios, samples}).To(HaveEach(Not(BeEmpty())))
		for _, file := range append(scenarios, samples...) {
			data, err := os.ReadFile(file)
			if !bytes.Contains(data, []byte("apiVersion: tardy/")) {
				data = append([]byte("apiVersion: tardy/v1\nkind: Scenario\nname: base\n"), data...) // it is only there to be extended
			}
			Expect(errors.Join(err, validate(string(data)))).To(Succeed(), file)
		}
		for _, mistake := range []string{"fualts: []", "timeout: 30", "faults: [{late: a, until: always}]", "knownFailure: [explain]"} {
			Expect(validate(header+mistake)).NotTo(Succeed(), mistake)
		}
	})
})
