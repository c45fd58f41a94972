package main

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestTheReferenceIsCurrent(t *testing.T) {
	g := NewWithT(t)
	t.Chdir("../../../..")
	pages, err := generate()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.ReadDir(folder)).To(HaveLen(len(pages)), "%s has a page that is not generated, or lacks one", folder)
	for name, page := range pages {
		saved, err := os.ReadFile(filepath.Join(folder, name))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(string(saved)).To(Equal(page), "%s is out of date; run make schema", name)
	}
}

func TestATableKeepsItsCellsFromBeingReadAsMarkdown(t *testing.T) {
	got := table([]string{"key", "meaning"}, [][]string{{"`a`", "One | two\nwith * and `*`.\n\nMore <here>.\n"}, {"`b`", "Short.\n"}})
	NewWithT(t).Expect(got).To(Equal("| key | meaning |\n|---|---|\n| `a` | One \\| two with \\* and `*`. |\n| `b` | Short. |\n\n- `a`: More \\<here>."))
}

func TestAnEntryWithoutACommentIsRefused(t *testing.T) {
	g := NewWithT(t)
	dir := t.TempDir()
	text := "package p\n\nvar good = []string{\n\t// It is first.\n\t\"a\",\n}\n\nvar bad = []string{\n\t// It is first.\n\t\"a\",\n\t\"b\",\n}\n"
	g.Expect(os.WriteFile(filepath.Join(dir, "p.go"), []byte(text), 0o644)).To(Succeed())
	code, err := readSource(dir)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(code.rows("name", "meaning", "p.good")).To(HaveSuffix("| `a` | It is first. |"))
	g.Expect(code.rows("name", "meaning", "p.bad")).Error().To(MatchError(ContainSubstring(`"b" in p.bad needs a comment`)))
	g.Expect(code.rows("name", "meaning", "p.gone")).Error().To(MatchError(ContainSubstring("no longer has")))
}
