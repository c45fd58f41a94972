package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/tardy/tardy/harness"
)

var _ = Describe("bad input", func() {
	// With no usable binaries, anything that got as far as a server would exit 4.
	BeforeEach(func() { GinkgoT().Setenv("TARDY_ASSETS", GinkgoT().TempDir()) })

	DescribeTable("exits 2 with the file, the line and the cause, before anything starts", func(body, message string) {
		dir := folder(map[string]string{"s.yaml": header("s") + body, "m/bad.yaml": "apiVersion: v1\nkind: Secret\n---\n\napiVersion: v1\n"})
		for _, verb := range []string{"run", "validate"} {
			session := tardy(dir, verb, "s.yaml")
			Expect(session).To(gexec.Exit(2))
			Expect(string(session.Err.Contents())).To(ContainSubstring(message))
		}
		Expect(filepath.Join(dir, harness.DefaultOut)).NotTo(BeAnExistingFile())
	},
		Entry(nil, "steps: [{run: x}]\nfualts: []", `s.yaml:5: unknown key "fualts"; did you mean "faults"?`),
		Entry(nil, "steps: [{run: x}]\nsetup:\n  - gone.yaml", "s.yaml:6: setup[0]: cannot read gone.yaml: no such file"),
		Entry(nil, "steps: [{run: x}]\nsetup: [m]", "m/bad.yaml:1: the object needs metadata.name or metadata.generateName, as a string\nm/bad.yaml:5: the object needs kind"),
		Entry(nil, "expect:\n  - object: cm/a/b\n    cel: self.x ==", "s.yaml:6: expect[0].cel: bad CEL expression"),
		Entry(nil, "expect:\n  - object: configmpas/a/b", `s.yaml:5: expect[0]: there is no resource "configmpas"; did you mean "configmaps"?`),
		Entry(nil, "steps:\n  - run: ./gone.sh now", "s.yaml:5: steps[0].run: cannot run "),
		Entry(nil, "steps:\n  - run: sleep ${scaled:5}", "s.yaml:5: steps[0]: ${scaled:5} needs a duration"),
		Entry(nil, "steps:\n  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {b: '${scaled:5}'}}", "s.yaml:5: steps[0]: ${scaled:5} needs a duration"),
		Entry(nil, "steps: [{run: x}]\nfaults:\n  - late: cm/ca", "s.yaml:6: faults[0].late: configmaps are namespaced; write cm/NAMESPACE/ca"),
		Entry(nil, "steps: [{run: x}]\nfaults:\n  - unserved: networking.k8s.io/v1", "s.yaml:6: faults[0].unserved: networking.k8s.io is served by the API server itself"))
})

var _ = Describe("tardy run", func() {
	It("prints a failure as plain lines, and the line that it ends with gives the same plan again", func() {
		dir := folder(map[string]string{"my dir/s.yaml": header("s") + "vars: {word: a}\n" + late + gate(quietly+"; printf '\\033[2J::error::%s' \"$WORD\"; exit 1", `env: {WORD: "it's $HOME", GIVEN: '${word}'}`)})
		GinkgoT().Setenv("PHRASE", "it's $HOME, too")
		first := tardy(dir, "run", "my dir", "--set", "word=it's $HOME, too")
		Expect(first).To(gexec.Exit(1))
		Expect(string(first.Out.Contents())).To(MatchRegexp(`^FAIL s  seed \d+  \d+\.\ds
  \d\.\d\ds  configmaps/default/ca is late
  \d+\.\d\ds  gate: get configmaps/default/ca -> 404
(.*\n)+  converges  gate exited 1 with "\\x1b\[2J::error::it's \$HOME"  \[converges-833b2731\]
  explains   gate exited 1 .*
  note: it fails without its faults too, so there is no clean run to compare it with; see tardy-out/clean/s-seed\d+
  files: tardy-out/s-seed\d+
  again: tardy run 'my dir/s.yaml' --seed \d+ --set word="\$\{PHRASE:\?\}"
0 passed, 1 failed in`))
		// Only a slow machine gets the lines that show a long phase to be alive.
		phases := regexp.MustCompile(`(?m)^(starting the control plane|running 1 trial), \d+s\b.*\n`).ReplaceAll(first.Err.Contents(), nil)
		Expect(string(phases)).To(Equal("starting the control plane\nrunning 1 trial\n"))

		again := exec.Command("/bin/sh", "-c", regexp.MustCompile(`again: (.*)`).FindStringSubmatch(string(first.Out.Contents()))[1])
		again.Dir = dir
		again.Env = append(os.Environ(), "PATH="+filepath.Join(root, "bin")+":"+os.Getenv("PATH"))
		Eventually(start(again)).Should(gexec.Exit(1))
		plans, err := filepath.Glob(filepath.Join(dir, harness.DefaultOut, "*", "plan.yaml"))
		Expect(plans, err).To(HaveLen(2))
		Expect(read(plans[0])).To(Equal(read(plans[1])))
		Expect(run(dir, plans[0]).trial("s").Verdict).To(Equal(harness.Fail))
	})

	It("exits 3 for a fault that nobody ran into, and 1 if another trial fails", func() {
		dir := folder(map[string]string{"a.yaml": header("a") + late + gate("true"), "b.yaml": header("b") + gate("false")})
		Expect(run(dir, "a.yaml").status).To(Equal(3))
		o := run(dir, ".", "--seed", "7", "--seeds", "2")
		Expect(o.status).To(Equal(1))
		Expect(read(filepath.Join(o.out, "result.json"))).To(MatchRegexp(`(?s)"format": 1,.*"scenario": "a",\s+"seed": 7,\s+"verdict": "inconclusive",.*"findings": \[\].*"seed": 8`))
	})

	It("exits 2 with the file and line of a manifest that the server refuses", func() {
		dir := folder(map[string]string{
			"s.yaml": header("s") + "setup: [m.yaml]\n" + gate("true"), "m.yaml": "\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: x}\ndtaa: {}",
			"t.yaml": header("t") + "setup: [{apiVersion: v1, kind: ConfigMap, metadata: {name: x}, data: {version: 1.30}}]\n" + gate("true"),
		})
		session := tardy(dir, "run", "s.yaml")
		Expect(session).To(gexec.Exit(2))
		Expect(session.Err).To(gbytes.Say(`m.yaml:2: cannot apply ConfigMap x: .*dtaa`))
		Expect(tardy(dir, "run", "t.yaml").Err).To(gbytes.Say(`t.yaml:4: .*data.version: want text, found 1.3; write it in quotes`))
	})

	It("builds a kustomization, and points programs at the trial alone", func() {
		var reached atomic.Bool
		theirs := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
		DeferCleanup(theirs.Close)
		dir := folder(map[string]string{
			"home/.kube/config":    fmt.Sprintf("{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}", theirs.URL),
			"k/kustomization.yaml": "configMapGenerator: [{name: made, options: {disableNameSuffixHash: true}}]",
			"s.yaml": header("s") + "setup: [k]\nsteps:\n  - run: kubectl get cm made && env -u KUBECONFIG kubectl get cm made && test -z \"$KUBERNETES_SERVICE_HOST$HELM_KUBEAPISERVER\"\n" +
				"  - {name: lost, run: '! kubectl get cm'}\nfaults: [{kubeconfig: {program: lost, broken: missing}}]",
		})
		cmd := command(dir, "run", "s.yaml")
		cmd.Env = append(cmd.Env, "TARDY_ASSETS="+assets, "HOME="+dir+"/home", "KUBECONFIG="+dir+"/home/.kube/config",
			"KUBERNETES_MASTER="+theirs.URL, "HELM_KUBEAPISERVER="+theirs.URL, "KUBERNETES_SERVICE_HOST=127.0.0.1")
		Eventually(start(cmd)).Should(gexec.Exit(0))
		Expect(reached.Load()).To(BeFalse())
	})

	It("keeps tokens, keys and the values of Secrets out of what it saves, and a flood of output within bounds", func() {
		dir := folder(map[string]string{
			"secret.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {password: correct-horse}}",
			"s.yaml": header("s") + "setup: [secret.yaml]\nfaults: [{rotate: default/tls}]\nrecoverWithin: 1ms\nexpect: [{object: secret/default/s, cel: \"self.data.password == ''\"}]\n" +
				gate("cat $KUBECONFIG ${mounts}/s/password; echo; cat ${mounts}/tls/tls.key | tee key; kubectl get secret s -o yaml; cp $KUBECONFIG config; yes | head -n 1000000; echo last words",
					"mounts: [{secret: default/s}, {secret: default/tls}]"),
		})
		o := run(dir, "s.yaml")
		token := regexp.MustCompile(`token: (\S+)`).FindStringSubmatch(read(filepath.Join(dir, "config")))[1]
		saved := o.file("s", "trace.jsonl") + o.file("s", "gate.log") + read(filepath.Join(o.out, "result.json"))
		for _, secret := range []string{token, "correct-horse", "Y29ycmVjdC1ob3JzZQ", strings.Split(read(filepath.Join(dir, "key")), "\n")[1]} {
			Expect(strings.Contains(saved, secret)).To(BeFalse(), secret)
		}
		Expect(o.file("s", "gate.log")).To(And(ContainSubstring("token: [redacted]"), ContainSubstring("lines left out]"), HaveSuffix("last words\n")))
		Expect(len(saved)).To(BeNumerically("<", 20<<20))
	})

	It("runs each trial in exactly one shard", func() {
		dir := folder(map[string]string{"a.yaml": header("a") + gate("true"), "b.yaml": header("b") + gate("true")})
		var dirs []string
		for shard, paths := range map[string][]string{"1/2": {"a.yaml", "b.yaml"}, "2/2": {"b.yaml", "a.yaml"}} {
			o := run(dir, append(paths, "--seed", "1", "--seeds", "3", "--shard", shard)...)
			Expect(o.Trials).To(HaveLen(3))
			for _, t := range o.Trials {
				dirs = append(dirs, t.Dir)
			}
		}
		Expect(dirs).To(ConsistOf("a-seed1", "a-seed2", "a-seed3", "b-seed1", "b-seed2", "b-seed3"))
	})
})

var _ = Describe("tardy doctor", func() {
	It("says what is missing", func() {
		Expect(tardy(root, "doctor")).To(gexec.Exit(0))
		GinkgoT().Setenv("TARDY_ASSETS", folder(map[string]string{"kubectl": ""}))
		session := tardy(root, "doctor")
		Expect(session).To(gexec.Exit(4))
		Expect(session.Out).To(gbytes.Say(`PROBLEM .* lacks kube-apiserver, kube-controller-manager`))
	})
})
