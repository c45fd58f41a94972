package e2e_test

import (
	"fmt"
	"path/filepath"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness"
)

var _ = Describe("the scenarios in the docs", func() {
	It("all pass, those that show a finding by their knownFailure", func() {
		pages, err := filepath.Glob(filepath.Join(root, "docs", "*.md"))
		Expect(err).NotTo(HaveOccurred())
		files := map[string]string{}
		for _, page := range append(pages, filepath.Join(root, "README.md")) {
			for i, block := range regexp.MustCompile("(?s)```yaml\n(apiVersion: tardy/.*?)```").FindAllStringSubmatch(read(page), -1) {
				files[fmt.Sprint(filepath.Base(page), i, ".yaml")] = block[1]
			}
		}
		for _, page := range []string{"README.md", "scenarios.md", "faults.md", "judges.md"} {
			Expect(files).To(HaveKey(page + "0.yaml"))
		}
		Expect(run(folder(files), ".").Trials).To(And(HaveLen(len(files)), HaveEach(HaveField("Verdict", harness.Pass))))
	})
})
