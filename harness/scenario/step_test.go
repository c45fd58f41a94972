package scenario_test

import (
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"go.yaml.in/yaml/v3"

	"github.com/tardy/tardy/harness/scenario"
)

var _ = Describe("a step", func() {
	DescribeTable("is read, and written so that it is read the same", func(written string, want scenario.Step) {
		for range 2 {
			s, err := load(header+"steps:\n- "+written, nil)
			Expect(err).NotTo(HaveOccurred())
			Expect(s.Steps).To(Equal([]scenario.Step{want}))
			var node yaml.Node
			Expect(node.Encode(want)).To(Succeed())
			node.Style = yaml.FlowStyle
			text, err := yaml.Marshal(&node)
			Expect(err).NotTo(HaveOccurred())
			written = string(text)
		}
	},
		Entry(nil, "{delete: cm/a/b.yaml, wait: true}", scenario.Step{Delete: "cm/a/b.yaml", WaitUntilGone: true}),
		Entry(nil, "{delete: config/sample.yaml}", scenario.Step{DeleteAll: &scenario.Deletion{Path: "config/sample.yaml"}}),
		Entry(nil, "{delete: {objects: cm/a, selector: app=x}}", scenario.Step{DeleteAll: &scenario.Deletion{Objects: "cm/a", Selector: "app=x"}}),
		Entry(nil, "{uninstall: shop/demo, wait: true}", scenario.Step{Uninstall: "shop/demo", WaitUntilGone: true}),
		Entry(nil, "{name: up, chart: c, set: {a: b}, wait: true}", scenario.Step{Name: "up", Chart: &scenario.Chart{Path: "c", Set: map[string]any{"a": "b"}, Wait: true}}))

	It("takes a folder for a path, unless that reads as a built-in object", func() {
		_, err := load(header+"steps: [{delete: config/samples}, {delete: namespaces/shop}, {delete: ./namespaces/shop}]", nil)
		Expect(err).NotTo(HaveOccurred())
		Expect(os.MkdirAll("config/samples", 0o755)).To(Succeed())
		Expect(os.MkdirAll("namespaces/shop", 0o755)).To(Succeed())
		again, err := scenario.Load("s.yaml", nil)
		Expect(err).NotTo(HaveOccurred())
		Expect(again[0].Steps).To(HaveExactElements(
			HaveField("DeleteAll.Path", "config/samples"), HaveField("Delete", "namespaces/shop"), HaveField("DeleteAll.Path", "./namespaces/shop")))
	})

	DescribeTable("is refused with its line", func(written, message string) {
		_, err := load(header+"steps:\n- "+written, nil)
		Expect(err).To(MatchError(ContainSubstring("s.yaml:5: steps[0]" + message)))
	},
		Entry(nil, "{delete: cm/a/b, wait: soon}", ".wait: want true or false"),
		Entry(nil, "{delete: cm/a/b, wait: {after: 1s}}", ": a step takes only one of delete and wait"),
		Entry(nil, "{delete: {selector: a=b}}", ".delete.selector: it has no meaning without objects"),
		Entry(nil, "{delete: {objects: cm, selector: 'a=('}}", `.delete.selector: "a=(" is not a label selector`),
		Entry(nil, "{test: a, run: b}", ": a step takes only one of run and test"),
		Entry(nil, "{test: a, retries: 1}", ".retries: it has no meaning without run"),
		Entry(nil, "{run: a, only: b}", ".only: it has no meaning without test"),
		Entry(nil, "{test: a, stopAt: {missed: 1}}", ".stopAt"),
		Entry(nil, "{delete: [a]}", ".delete: want a single value"),
		Entry(nil, "{uninstall: A/b/c}", ".uninstall: want a release"),
		Entry(nil, "{chart: c, helm: 2}", ".helm: want 3 or 4"),
		Entry(nil, "{uninstall: a, set: {a: b}}", `: unknown key "set"`))
})
