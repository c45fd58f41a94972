package e2e_test

import (
	"encoding/xml"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/tardy/tardy/harness"
)

// hostile is output that means something to a page, to XML, to a terminal, to Markdown or to a CI runner.
const hostile = `</script><img src=x onerror="document.title='owned'"> ]]> \000\033[2J </pre> **bold** ##[error]old\n::error::new\r::stop-commands::x`

// verdicts returns a line for each trial, in a fixed order.
func verdicts(o outcome) []string {
	var lines []string
	for _, t := range o.Trials {
		lines = append(lines, fmt.Sprint(t.Title(), t.Verdict, judgesOf(t)))
	}
	return slices.Sorted(slices.Values(lines))
}

var _ = Describe("tardy report", Ordered, ContinueOnFailure, func() {
	var dir string
	var shards []string
	arguments := []string{".", "--seed", "1", "--seeds", "4", "--parallel", "1"}
	BeforeAll(func() {
		failing := func(name string) string {
			return header(name) + fmt.Sprintf("setup: [{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}}]\nfaults: [{late: cm/default/%[1]s}]\n", name) +
				strings.Replace(gate("kubectl get cm "+name), "name: gate", "name: reader", 1)
		}
		dir = folder(map[string]string{"a.yaml": failing("first"), "b.yaml": failing("second"), "c.yaml": header("fine") + gate("true")})
		for shard := range 4 {
			o := run(dir, append(arguments, "--shard", fmt.Sprint(shard+1, "/4"))...)
			Expect(o.Trials).To(HaveLen(3))
			shards = append(shards, o.out)
		}
	})

	It("merges four shards into the verdicts of one run, though one is given twice", func() {
		merged := do(dir, "report", append(shards, shards[0])...)
		Expect(merged.status).To(Equal(1))
		Expect(merged.Report.Missing).To(BeEmpty())
		Expect(verdicts(merged)).To(Equal(verdicts(run(dir, arguments...))))
	})

	It("groups failures by the ids of their findings, and gives a command that replays the smallest", func() {
		groups := do(dir, "report", shards...).Report.Groups
		Expect(groups).To(HaveLen(2))
		Expect(groups[0].IDs).NotTo(Equal(groups[1].IDs))
		g := groups[0]
		Expect(g.Signature).To(ConsistOf(ContainSubstring(`configmaps "NAME" not found`)))
		Expect([]float64{float64(g.Failures), g.Share, g.Rate, math.Round(1000 * g.Low), g.High}).To(Equal([]float64{4, 0.5, 1, 510, 1}))
		Expect(g.FirstSeen).To(BeTemporally("<", g.LastSeen))
		Expect(do(dir, "replay", strings.Fields(g.Replay)[2]).Replay.CameBack).To(Equal(1))
	})

	It("tells the runs of a merge apart on its page, and puts the failures first", Label("page"), func() {
		p := openPage(filepath.Join(do(dir, "report", shards...).out, "report.html"), "")
		Expect(p.text(".box")).To(MatchRegexp(`50% of the failures: 4 in 4 trials.*not found.*This judge asks: The programs get their work done`))
		Expect(p.text("tbody")).To(MatchRegexp(`^first 4 failedrun 1✗.*run 4✗.*fine 4 passed`))
		Expect(p.text(".table:last-child tbody tr")).To(MatchRegexp(`^run 1\d{4}-\d\d-\d\d .* UTC1/4embedded .*Tardy `))

		By("leading from a failure to the two runs, and on to the line in the program's log")
		p.follow(".box a[href*=seed]:not(.quiet)")
		Expect(p.text(".departs")).To(MatchRegexp(`get configmaps/default/(first|second) -> 404.*get configmaps/default/(first|second)`))
		p.follow(".log .telling a")
		Expect(p.text("#details")).To(MatchRegexp(`(?s)^reader, .*log line.*not found`))
	})

	It("reports a shard that is missing or cut off, and never passes without it", func() {
		var passing []string
		for _, shard := range []string{"1/3", "2/3"} {
			passing = append(passing, run(dir, "c.yaml", "--seed", "1", "--seeds", "6", "--shard", shard, "--parallel", "1").out)
		}
		Expect(os.Remove(filepath.Join(passing[1], "result.json"))).To(Succeed())
		Expect(os.RemoveAll(filepath.Join(passing[1], "fine-seed5"))).To(Succeed())
		merged := do(dir, "report", passing...)
		Expect(merged.status).To(Equal(3))
		Expect(merged.Report.Missing).To(ConsistOf(MatchRegexp("shard 2/3 .* cut off after 1 trial of 2"), HavePrefix("shard 3/3 is missing")))
		Expect(read(filepath.Join(merged.out, "junit.xml"))).To(ContainSubstring(`errors="2"`))
	})

	It("judges saved traces again", func() {
		copied := GinkgoT().TempDir()
		Expect(os.CopyFS(copied, os.DirFS(shards[0]))).To(Succeed())
		plan := filepath.Join(copied, "first-seed1", "plan.yaml")
		_, err := os.Stat(plan)
		if err != nil {
			Fail("the first shard should have the first seed: " + err.Error())
		}
		Expect(os.WriteFile(plan, []byte(read(plan)+"judges: {converges: false}\n"), 0o644)).To(Succeed())
		Expect(do(root, "report", copied).trial("first").Verdict).To(Equal(harness.Fail))
		Expect(do(root, "report", copied, "--rejudge").trial("first").Verdict).To(Equal(harness.Pass))
	})
})

var _ = Describe("what was saved in format 1", func() {
	It("still opens whole, and is judged as it was", func() {
		saved := do(root, "report", "e2e/testdata/format-1")
		again := do(root, "report", "e2e/testdata/format-1", "--rejudge")
		Expect(verdicts(saved)).To(Equal([]string{
			"late-target-namespace seed 7pass[]", "unserved-authorization-api seed 7fail[converges explains]",
		}))
		Expect(again.Report.Missing).To(BeEmpty())
		Expect(verdicts(again)).To(Equal(verdicts(saved)))
		for i, t := range saved.Trials {
			// Judged again, a timeline says for how long the program was watched.
			for j, moment := range t.Timeline {
				t.Timeline[j].Text = strings.Replace(moment.Text, "never asks again", "does not ask again in the next 7.4s", 1)
			}
			Expect(again.Trials[i].Timeline).To(Equal(t.Timeline))
		}
	})
})

var _ = Describe("hostile output", Ordered, ContinueOnFailure, func() {
	var out, log, summary string
	BeforeAll(func() {
		dir := folder(map[string]string{".git/HEAD": "", "a, b/s.yaml": header("s") + gate(`printf "$WORDS\\n"; printf "$WORDS" | tr -d '\n'; exit 1`, fmt.Sprintf("env: {WORDS: %q}", hostile))})
		out = filepath.Join(dir, "tardy-out")
		cmd := command(filepath.Join(dir, "a, b"), "run", ".", "--out", out, "--seed", "7")
		cmd.Env = append(cmd.Env, "GITHUB_ACTIONS=true", "GITHUB_STEP_SUMMARY="+filepath.Join(dir, "summary"))
		session := start(cmd)
		Eventually(session).Should(gexec.Exit(1))
		log = string(session.Out.Contents()) + string(session.Err.Contents())
		summary = read(filepath.Join(dir, "summary"))
	})

	It("stays text in the log, whose one command is an annotation on the scenario's line", func() {
		Expect(regexp.MustCompile(`(?m)^\s*::.*?::`).FindAllString(log, -1)).To(ConsistOf("::error file=a%2C b/s.yaml,line=3,title=fail s seed 7::"))
		Expect(log).NotTo(MatchRegexp(`[\x00\x1b\r]|##\[`))
	})

	It("stays text in the step summary, which has the command that runs it again", func() {
		Expect(regexp.MustCompile(`(?s)<pre>[^<]*</pre>`).ReplaceAllString(summary, "")).NotTo(MatchRegexp(`[<*\x00\x1b]`))
		Expect(summary).To(And(ContainSubstring("&lt;/script&gt;"), ContainSubstring("<pre>tardy run &#39;a, b/s.yaml&#39; --seed 7</pre>")))
	})

	It("stays text in junit.xml", func() {
		var parsed struct {
			Failure string `xml:"testsuite>testcase>failure"`
		}
		Expect(xml.Unmarshal([]byte(read(filepath.Join(out, "junit.xml"))), &parsed)).To(Succeed())
		Expect(parsed.Failure).To(And(ContainSubstring("</script><img"), ContainSubstring("]]>")))
	})

	It("stays text in the page", func() {
		p := openPage(filepath.Join(out, "report.html"), "")
		Expect(p.text("main")).To(ContainSubstring(`</script><img src=x onerror="document.title='owned'"> ]]> \x00\x1b[2J`))
		Expect(p.value(`document.title + document.images.length`)).To(Equal("FAIL s, seed 7 · Tardy0"))
	})
})

var _ = It("keeps out of all that it saves the secrets that it only saw in traffic, or saw after they were printed", func() {
	dir := folder(map[string]string{"s.yaml": header("s") + "faults: [{reject: {verb: create, name: refused}}]\n" + gate(`first=early-$$-word; second=never-$$-stored
echo $first; echo "$first $second" > secrets
kubectl create secret generic kept --from-literal=a=$first
kubectl create secret generic refused --from-literal=a=$second; echo $second
kubectl create token default | tee -a secrets; echo; exit 1`)})
	o := run(dir, "s.yaml")
	secrets := strings.Fields(read(filepath.Join(dir, "secrets")))
	Expect(secrets).To(HaveLen(3))
	Expect(filepath.WalkDir(o.out, func(path string, entry fs.DirEntry, err error) error {
		for i := 0; err == nil && !entry.IsDir() && i < len(secrets); i++ {
			Expect(strings.Contains(read(path), secrets[i])).To(BeFalse(), "%s has %s", path, secrets[i])
		}
		return err
	})).To(Succeed())
})
