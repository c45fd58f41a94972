package mention_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
)

func TestMention(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "mention")
}

// subjectsOf returns the subjects that a fault on the thing has.
func subjectsOf(thing string) []mention.Subject {
	kind, name, _ := strings.Cut(thing, ":")
	switch kind {
	case "api":
		group, _, _ := strings.Cut(name, "/")
		return []mention.Subject{{Label: name, Group: group}}
	case "crd":
		widgets := object.Resource{Group: "example.com", Plural: "widgets", Kind: "Widget", Aliases: []string{"wd"}}
		return []mention.Subject{mention.Object(object.CRDs, object.CRDs.ID("", name)), {Label: name, Resource: &widgets, Group: widgets.Group}}
	case "webhook":
		return []mention.Subject{mention.Webhook(name, name, object.Services.ID("demo", "hook"))}
	}
	id, err := object.ParseName(thing)
	Expect(err).NotTo(HaveOccurred())
	catalog := object.NewCatalog(object.Builtin())
	id, err = catalog.Resolve(id)
	Expect(err).NotTo(HaveOccurred())
	return []mention.Subject{mention.Object(catalog.Get(id.Resource), id)}
}

func explains(thing string, lines ...string) bool {
	return slices.ContainsFunc(mention.Lines(lines), func(m mention.Message) bool { return m.Explains(subjectsOf(thing)...) })
}

var _ = Describe("a message about configmaps/demo/ca", func() {
	DescribeTable("explains it", func(line string) { Expect(explains("configmaps/demo/ca", line)).To(BeTrue()) },
		Entry("in the plural", `configmaps "ca" not found`),
		Entry("by a short name", `waiting for cm/ca`),
		Entry("in klog, with escaped quotes", `E0102 15:04:05.000000       1 sync.go:9] "Sync" err="configmaps \"ca\" not found"`),
		Entry("in logfmt", `level=info msg="input is missing" kind=ConfigMap name=ca`),
		Entry("in JSON", `{"level":"error","msg":"cannot read","configmap":{"name":"ca","namespace":"demo"}}`),
		Entry("by the URL of a failed request", `GET https://127.0.0.1:6443/api/v1/namespaces/demo/configmaps/ca 404`))

	DescribeTable("does not explain it", func(line string) { Expect(explains("configmaps/demo/ca", line)).To(BeFalse()) },
		Entry("inside a longer name", `configmaps "root-ca-bundle" not found`),
		Entry("as progress", `fetching configmap ca (3/10)`),
		Entry("with a 200", `GET https://127.0.0.1:6443/api/v1/namespaces/demo/configmaps/ca 200 OK in 404 milliseconds`),
		Entry("by another kind", `secrets "ca" not found`),
		Entry("by another namespace", `configmap other/ca is missing`),
		Entry("while blaming another object", `error syncing ca: secrets "token" not found`),
		Entry("with an error that is nil", `level=info msg=read name=ca err=<nil>`),
		Entry("as a bare timeout", `timed out waiting for the condition`),
		Entry("as a percentage", `98% complete`))
})

var _ = DescribeTable("the example that a finding gives passes", func(thing string) {
	for _, subject := range subjectsOf(thing) {
		Expect(explains(thing, subject.Example())).To(BeTrue(), subject.Example())
	}
}, Entry(nil, "configmaps/demo/ca"), Entry(nil, "namespaces/demo"), Entry(nil, "api:metrics.k8s.io/v1"), Entry(nil, "crd:widgets.example.com"), Entry(nil, "webhook:a.example.com"))

var _ = DescribeTable("the rule agrees with the model-labelled messages", func(file string, least float64) {
	data, err := os.ReadFile(filepath.Join("testdata", file))
	Expect(err).NotTo(HaveOccurred())
	var total int
	var wrong []string
	for line := range strings.Lines(string(data)) {
		var sample struct {
			Subject  string
			Lines    []string
			Explains bool
		}
		Expect(json.Unmarshal([]byte(line), &sample)).To(Succeed())
		total++
		if explains(sample.Subject, sample.Lines...) != sample.Explains {
			wrong = append(wrong, line)
		}
	}
	fmt.Printf("%s: %d of %d agree\n", file, total-len(wrong), total)
	GinkgoWriter.Print(strings.Join(wrong, ""))
	Expect(total).To(BeNumerically(">=", 100))
	Expect(1 - float64(len(wrong))/float64(total)).To(BeNumerically(">=", least))
}, Entry(nil, "real.jsonl", 0.95), Entry(nil, "variations.jsonl", 0.95), Entry(nil, "unseen.jsonl", 0.95))
