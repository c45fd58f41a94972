package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/tardy/tardy/harness/spec"
)

func git(dir string, args ...string) string {
	GinkgoHelper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
	return strings.TrimSpace(string(output))
}

func checkIn(dir string) {
	GinkgoHelper()
	git(dir, "init", "--quiet")
	git(dir, "add", "--all")
	git(dir, "commit", "--quiet", "--message", "more")
}

var _ = Describe("a nightly exploration", Ordered, Label("explore"), func() {
	var dir string
	var first outcome
	arguments := []string{"-f", "manifests", "--budget", "1h", "--timeout", "10m", "--clock", "real", "--parallel", "1", "--", "./read.sh"}
	night := func(flags ...string) outcome {
		GinkgoHelper()
		o := do(dir, "explore", slices.Concat([]string{"--out", "out"}, flags, arguments)...)
		o.out = filepath.Join(dir, "out")
		return o
	}
	plansRun := func() int { return len(must(filepath.Glob(filepath.Join(dir, "out", "plans", "*", "verdict.json")))) }

	BeforeAll(func() {
		// While the file stall is there, the trial after the first finding never ends.
		dir = folder(map[string]string{".gitignore": "out\nstall\n", "stall": "", "manifests/settings.yaml": settings,
			"read.sh": "#!/bin/sh\nif [ -e stall ] && grep -qs showed.: out/explored-*.json; then sleep 600; fi\nkubectl get configmap settings\n"})
		checkIn(dir)
	})

	It("keeps its trials and its finding when it is killed", func() {
		session := start(command(dir, append([]string{"explore", "--out", "out"}, arguments...)...))
		Eventually(session.Out).Should(gbytes.Say("scenario to check in"))
		session.Kill().Wait(patience)
		merged := do(dir, "report", "out")
		Expect(merged.status).To(Equal(1))
		Expect(merged.Exploration.Flaws).To(HaveLen(1))
		Expect(merged.Trials).To(HaveExactElements(spec.FailBy("converges")))
		Expect(merged.Report.Missing).To(ConsistOf(HaveSuffix("cut off after 1 trial")))
	})

	It("goes on from there, and runs nothing twice", func() {
		Expect(os.Remove(filepath.Join(dir, "stall"))).To(Succeed())
		first = night("--resume")
		Expect(first.status).To(Equal(1), first.said)
		Expect(first.Exploration.Resumed).To(Equal(1))
		Expect(first.Exploration.Untried).To(BeEmpty())
		Expect(first.Exploration.Flaws).To(HaveLen(1))
		Expect(plansRun()).To(Equal(len(first.Trials)))
		Expect(first.Run.Commit).To(Equal(git(dir, "rev-parse", "HEAD")))
		Expect(first.Run.Tardy).NotTo(BeEmpty())
		merged := do(dir, "report", "out")
		Expect(merged.Report.Missing).To(BeEmpty())
		Expect(verdicts(merged)).To(Equal(verdicts(first)))
	})

	It("opens its page on the finding, with the scenario and a map", Label("page"), func() {
		p := openPage(filepath.Join(first.out, "report.html"), "")
		Expect(p.text("h2")).To(Equal("1 finding"))
		Expect(p.text(".box")).To(And(ContainSubstring(filepath.Join(first.out, first.Exploration.Flaws[0].Scenario)), ContainSubstring("tardy replay "+first.out+"/")))
		Expect(p.text("#map .group")).To(MatchRegexp(`^late object\d+ failed`))
		p.resize(400)
		Expect(p.value("String(document.documentElement.scrollWidth <= 400)")).To(Equal("true"))
	})

	It("gives a command that works in another checkout, wherever the results are in it", func() {
		other := GinkgoT().TempDir()
		git(other, "clone", "--quiet", dir, ".")
		Expect(os.CopyFS(filepath.Join(other, "downloads", "tardy"), os.DirFS(first.out))).To(Succeed())
		again := strings.Fields(first.Exploration.Flaws[0].Trial.Again)
		Expect(do(filepath.Join(other, "manifests"), again[1], again[2:]...).Replay.CameBack).To(Equal(1))
	})

	It("does not offer a scenario that is checked in, and tries all again once the inputs have changed", func() {
		Expect(os.CopyFS(filepath.Join(dir, "races"), os.DirFS(filepath.Join(first.out, "scenarios")))).To(Succeed())
		checkIn(dir)
		o := night("--resume")
		Expect(o.Exploration.Resumed).To(BeZero())
		Expect(o.Exploration.Flaws).To(ConsistOf(HaveField("CheckedIn", HavePrefix("races/"))))
		Expect(o.said).NotTo(ContainSubstring("to check in"))
		Expect(os.ReadDir(filepath.Join(o.out, "scenarios"))).To(HaveLen(1))
	})

	It("passes when the finding is known, and says which known ones are gone", func() {
		gone := folder(map[string]string{"gone.yaml": header("gone") + gate("true") + "knownFailure: [converges-00000000]"})
		listed := ConsistOf(HaveField("Shown", true), And(HaveField("ID", "converges-00000000"), HaveField("Shown", false)))
		merged := do(dir, "report", first.out, "--known", "races", "--known", gone)
		Expect(merged.Known).To(listed)
		Expect(merged.status).To(Equal(0), merged.said)
		Expect(merged.said).To(MatchRegexp(`no longer showing:\s+converges-00000000`))

		Expect(os.RemoveAll(filepath.Join(dir, "out", "plans"))).To(Succeed(), "as the action keeps only resume/")
		Expect(os.RemoveAll(filepath.Join(dir, "out", "shrink"))).To(Succeed())
		o := night("--resume", "--known", "races", "--known", gone)
		Expect(o.status).To(Equal(0), o.said)
		Expect(o.Known).To(listed)
		Expect(o.Exploration.Flaws).To(BeEmpty())
		Expect(read(filepath.Join(o.out, "junit.xml"))).To(And(ContainSubstring("known failure: "), Not(ContainSubstring("<failure"))))
	})
})
