package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
)

// walk is the pages that a reader follows in one folder, in order.
type walk struct {
	pages  []string
	isSlow bool
}

var walks = []walk{
	{[]string{"docs/start.md"}, false},
	{[]string{"docs/scenarios.md"}, false},
	{[]string{"docs/explore.md", "docs/findings.md"}, true},
	{[]string{"docs/flakes.md"}, true},
	{[]string{"docs/ci.md"}, true},
	{[]string{"docs/how-it-works.md"}, true},
	{[]string{"README.md"}, true},
}

var _ = Describe("the manual", Label("manual"), func() {
	for _, walk := range walks {
		It("can be followed through "+strings.Join(walk.pages, " and "), nightlyIf(walk.isSlow), func(ctx SpecContext) {
			needsContainers()
			if walk.isSlow {
				needsSkipping(ctx)
			}
			r := &follower{dir: clone()}
			for _, page := range walk.pages {
				for _, b := range blocksOf(filepath.Join(root, page)) {
					r.follow(b)
				}
			}
			Expect(r.output).NotTo(BeEmpty(), "no command was run")
		})
	}

	It("has no command with output outside those pages, no flag that Tardy lacks, and no Go that the repository lacks", func() {
		for _, page := range pagesOf("README.md", "docs/*.md") {
			for _, b := range blocksOf(page) {
				switch b.language {
				case "console":
					name := strings.TrimPrefix(page, root+"/")
					Expect(slices.ContainsFunc(walks, func(w walk) bool { return slices.Contains(w.pages, name) })).To(BeTrue(), "no walk has %s", name)
				case "go":
					Expect(collapsed(read(filepath.Join(root, b.title)))).To(ContainSubstring(collapsed(b.text)), page)
				case "sh":
					for _, call := range regexp.MustCompile(`(?m)^tardy (\w+)(.*)`).FindAllStringSubmatch(joined(b.text), -1) {
						// Flags are parsed before --help is looked at.
						Expect(shell(root, "tardy "+call[1]+" --help"+call[2])).To(gexec.Exit(0), "%s: %s", page, call[0])
					}
				}
			}
		}
	})

	It("has only links that lead somewhere", func() {
		for _, page := range pagesOf("*.md", "docs/*.md", "docs/reference/*.md") {
			for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(read(page), -1) {
				target := page
				if link[1] != "" {
					target = filepath.Join(filepath.Dir(page), link[1])
				}
				Expect(target).To(BeAnExistingFile(), "%s links to it", page)
				if link[2] != "" {
					Expect(anchorsOf(target)).To(ContainElement(link[2]), "%s links to %s", page, link[0])
				}
			}
		}
	})

	It("stays short", func() {
		words := 0
		for _, page := range pagesOf("docs/*.md") {
			words += len(strings.Fields(read(page)))
		}
		Expect(words).To(BeNumerically("<=", 9000))
	})
})

func nightlyIf(isSlow bool) Labels {
	if isSlow {
		return Label("nightly")
	}
	return Label()
}

func pagesOf(patterns ...string) []string {
	GinkgoHelper()
	var pages []string
	for _, pattern := range patterns {
		found, _ := filepath.Glob(filepath.Join(root, pattern))
		Expect(found).NotTo(BeEmpty(), pattern)
		pages = append(pages, found...)
	}
	return pages
}

func anchorsOf(page string) []string {
	var anchors []string
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(read(page), -1) {
		anchors = append(anchors, strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return anchors
}

// block is a fenced block of a page. Its title is the file that it is about.
type block struct{ language, title, text string }

func blocksOf(page string) []block {
	var blocks []block
	for _, match := range regexp.MustCompile("(?ms)^```(\\w+)(?: title=\"(.*?)\")?\n(.*?)^```").FindAllStringSubmatch(read(page), -1) {
		blocks = append(blocks, block{match[1], match[2], match[3]})
	}
	return blocks
}

// clone returns a folder that has what the manual uses of the repository, and in which a reader's edits do no harm.
func clone() string {
	GinkgoHelper()
	dir := folder(map[string]string{"go.mod": read(filepath.Join(root, "go.mod")), "go.sum": read(filepath.Join(root, "go.sum"))})
	for _, name := range []string{"example", "scenarios"} {
		Expect(os.CopyFS(filepath.Join(dir, name), os.DirFS(filepath.Join(root, name)))).To(Succeed())
	}
	Expect(os.Symlink(filepath.Join(root, "bin"), filepath.Join(dir, "bin"))).To(Succeed())
	return dir
}

// shell runs a line to its end, with tardy on the PATH.
func shell(dir, line string) *gexec.Session {
	GinkgoHelper()
	cmd := exec.Command("/bin/sh", "-c", "exec 2>&1; exec "+line)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GITHUB_ACTIONS=", "PATH="+filepath.Join(root, "bin")+":"+os.Getenv("PATH"))
	session := start(cmd)
	<-session.Exited
	return session
}

// follower does what the blocks of a page say.
type follower struct {
	dir string
	// output is that of the last command.
	output string
}

func (r *follower) follow(b block) {
	GinkgoHelper()
	path := filepath.Join(r.dir, b.title)
	switch {
	case b.language == "console":
		for _, part := range strings.Split("\n"+joined(b.text), "\n$ ")[1:] {
			line, shown, _ := strings.Cut(part, "\n")
			r.run(line, shown)
		}
	case b.language == "text" && b.title == "output":
		r.expectShown(b.text)
	case b.language == "diff":
		Expect(os.WriteFile(path, []byte(patched(read(path), b.text)), 0o644)).To(Succeed())
	case b.language == "yaml" && b.title != "":
		Expect(os.WriteFile(path, []byte(b.text), 0o644)).To(Succeed())
	case b.language == "yaml":
		Expect(b.text).NotTo(HavePrefix("apiVersion: tardy/"), "a whole scenario needs a title, and a command that runs it")
	}
}

// run expects the exit status 1 of a command that is shown to fail, and otherwise 0.
func (r *follower) run(line, shown string) {
	GinkgoHelper()
	By(line)
	session := shell(r.dir, line)
	r.output = string(session.Out.Contents())
	status := 0
	if regexp.MustCompile(`(?m)^FAIL |\b[1-9]\d* (failed|findings?)\b`).MatchString(shown) {
		status = 1
	}
	Expect(session.ExitCode()).To(Equal(status), r.output)
	Expect(shown == "").To(Equal(r.output == ""), "%s is shown without its output, or has none", line)
	r.expectShown(shown)
}

// expectShown looks for each line anywhere in the output, since programs that run side by side have no fixed order.
func (r *follower) expectShown(shown string) {
	GinkgoHelper()
	measure := regexp.MustCompile(`\b(\d[\d.]*(ms|s|m|h)?)+\b`)
	masked := func(text string) string { return measure.ReplaceAllString(collapsed(text), "N") }
	for line := range strings.Lines(shown) {
		for part := range strings.SplitSeq(line, "...") {
			Expect(masked(r.output)).To(ContainSubstring(masked(part)), "the manual shows %q, and the output was:\n%s", line, r.output)
		}
	}
}

// joined puts each command that is continued by a backslash on one line.
func joined(text string) string { return strings.ReplaceAll(strings.TrimSpace(text), "\\\n", "") }

func collapsed(text string) string { return strings.Join(strings.Fields(text), " ") }

// patched applies a diff whose hunks have no line numbers, and so have to fit in exactly one place.
func patched(text, diff string) string {
	GinkgoHelper()
	for hunk := range strings.SplitSeq(diff, "@@\n") {
		var before, after string
		for line := range strings.Lines(hunk) {
			if line[0] != '+' {
				before += line[1:]
			}
			if line[0] != '-' {
				after += line[1:]
			}
		}
		Expect(strings.Count(text, before)).To(Equal(1), hunk)
		text = strings.Replace(text, before, after, 1)
	}
	return text
}
