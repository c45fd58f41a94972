package e2e_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
)

var _ = Describe("tardy explore --like", Label("explore", "like"), func() {
	const example = "scenarios/examples/flake/"
	explore := func(log string, more ...string) outcome {
		return do(root, "explore", append([]string{"--like", log, "--budget", "1h", "--parallel", "1"}, more...)...)
	}

	It("finds the race in the example's log and no other, and saves none of the log's secrets", func() {
		const secret = "swordfish"
		log := strings.Replace(read(filepath.Join(root, example, "failed-job.log")), `"default" not found`, `"default" not found <password>`+secret+"\a", 1)
		o := explore(folder(map[string]string{"\x1b[2Jjob.log": log + "error: cannot log in with " + secret}), "--", example+"deploy.sh")
		Expect(o.status).To(Equal(1), o.said)
		Expect(o.Trials).To(HaveLen(1), "the clue's plan is the first, and the last")
		Expect(o.Exploration.Flaws).To(HaveLen(1))
		Expect(o.Exploration.Like.Matches).To(HaveExactElements(And(
			HaveField("Under", ConsistOf("absence serviceaccounts/shop/default")), HaveField("Symptom", false),
			HaveField("Scenario", o.Exploration.Flaws[0].Scenario),
			HaveField("Lines", ConsistOf(HaveField("At", HaveSuffix("job.log:13")))))))
		Expect(read(filepath.Join(o.out, o.Exploration.Flaws[0].Scenario))).To(ContainSubstring("late: serviceaccounts/shop/default"))
		Expect(o.said).To(MatchRegexp(`Error from server \(Forbidden\).* \| Error from server \(Forbidden\)`))
		Expect(o.said).NotTo(Or(ContainSubstring("\x1b"), ContainSubstring("\a"), ContainSubstring(secret)))
		Expect(filepath.WalkDir(o.out, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				Expect(read(path)).NotTo(ContainSubstring(secret), path)
			}
			return err
		})).To(Succeed())
	})

	It("exits 3 and writes no scenario for the log of an unrelated failure, although the script has a race", func() {
		dir := folder(map[string]string{
			"settings.yaml": settings,
			"job.log":       "./main.go:12:2: error: undefined: colour\nError from server (NotFound): configmaps \"other\" not found\n",
		})
		o := explore(dir+"/job.log", "-f", dir+"/settings.yaml", "--faults", "late", "--", "kubectl", "get", "configmap", "settings")
		Expect(o.status).To(Equal(3), o.said)
		Expect(o.Exploration.Like.Matches).To(BeEmpty())
		Expect(o.Exploration.Like.Unlike).To(ContainElement("late configmaps/default/settings for 1s"))
		Expect(filepath.Join(o.out, "scenarios")).NotTo(BeAnExistingFile())
		Expect(o.said).To(ContainSubstring("no trial both failed and printed the log's complaints"))
	})

	It("lists each cause of a vague message, and says that this is no proof", Label("nightly"), func() {
		const vague = "error: timed out waiting for the condition"
		dir := folder(map[string]string{"job.log": vague, "a.yaml": settings, "b.yaml": strings.Replace(settings, "settings", "other", 1)})
		o := explore(dir+"/job.log", "-f", dir+"/a.yaml", "-f", dir+"/b.yaml", "--faults", "late", "--",
			"sh", "-c", "kubectl get configmap settings other >/dev/null 2>&1 || { echo '"+vague+"'; exit 1; }")
		Expect(o.status).To(Equal(1), o.said)
		Expect(o.Exploration.Like.Matches).To(And(HaveEach(HaveField("Symptom", true)), ConsistOf(
			HaveField("Under", ConsistOf("absence configmaps/default/settings")), HaveField("Under", ConsistOf("absence configmaps/default/other")))))
		Expect(o.said).To(ContainSubstring("a match of symptoms, and no proof"))
	})

	DescribeTable("refuses bad input before anything starts", func(says string, args ...string) {
		out := filepath.Join(GinkgoT().TempDir(), "out")
		cmd := command(root, append(append([]string{"explore", "--out", out}, args...), "--", example+"deploy.sh")...)
		cmd.Stdin = strings.NewReader("PK\x03\x04")
		session := start(cmd)
		Eventually(session).Should(gexec.Exit(2))
		Expect(session.Err).To(gbytes.Say(says))
		_, err := os.Stat(out)
		Expect(err).To(MatchError(fs.ErrNotExist))
	},
		Entry("a file that is not there", "no.log: cannot read the log: no such file", "--like", "no.log"),
		Entry("a damaged zip on standard input", "standard input: cannot read the log: zip", "--like", "-"),
		Entry("an empty path", "--like needs the path of a log", "--like="),
		Entry("--resume", "leave out --resume and --known", "--like", example+"failed-job.log", "--resume"),
	)
})
