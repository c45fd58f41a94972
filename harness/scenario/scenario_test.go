package scenario_test

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/scenario"
)

func TestScenario(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "scenario")
}

const header = "apiVersion: tardy/v1\nkind: Scenario\nname: s\n"

func load(content string, set map[string]string) (*scenario.Scenario, error) {
	GinkgoT().Chdir(GinkgoT().TempDir())
	Expect(os.WriteFile("s.yaml", []byte(content), 0o644)).To(Succeed())
	scenarios, err := scenario.Load("s.yaml", set)
	if err != nil {
		return nil, err
	}
	return scenarios[0], nil
}

var _ = Describe("Load", func() {
	const step = "steps: [{name: g, run: x}]\n"

	DescribeTable("names the line and the cause", func(body, message string) {
		_, err := load(header+body, nil)
		Expect(err).To(MatchError(ContainSubstring(message)))
		var located *scenario.Error
		Expect(errors.As(err, &located)).To(BeTrue())
	},
		Entry(nil, step+"timeout: 30", "s.yaml:5: timeout: the duration 30 has no unit; write 30s or 30ms"),
		Entry(nil, step+"name: t", `s.yaml:5: the key "name" is already set on line 3`),
		Entry(nil, step+"cluster: {kubernetes: 1.30}", `s.yaml:5: cluster.kubernetes: YAML reads 1.30 as a number`),
		Entry(nil, "steps:\n\t- run: x", "s.yaml:5: not valid YAML: the line is indented with a tab"),
		Entry(nil, "steps:\n  - run: [x, --to=${work}]", "s.yaml:5: not valid YAML: inside [...] or {...}, put quotes"),
		Entry(nil, "timeout:\u00a01s\n"+step, "s.yaml:4: not valid YAML: the colon is followed by a no-break space"),
		Entry(nil, step+"```", "s.yaml:5: not valid YAML: remove the Markdown fence"),
		Entry(nil, "steps: {run: x}", "s.yaml:4: steps: want a list, found a mapping"),
		Entry(nil, "steps:\n  - {run: x, delete: cm/a/b}", "s.yaml:5: steps[0]: a step takes only one of delete and run"),
		Entry(nil, "steps:\n  - delete: cm/a/b\n    retries: 1", "s.yaml:6: steps[0].retries: it has no meaning without run"),
		Entry(nil, "steps:\n  - {run: x, env: {KUBECONFIG: y}}", "s.yaml:5: steps[0].env.KUBECONFIG: Tardy sets it"),
		Entry(nil, "steps:\n  - {run: x, mounts: [{secret: a/b, at: ../c}]}", "is outside ${mounts}"),
		Entry(nil, step+"faults:\n  - late: cm/a/b\n    until: {after: 2s..1s}", "s.yaml:7: faults[0].until.after: the range \"2s..1s\" runs backwards"),
		Entry(nil, step+"faults:\n  - late: cm/a/b\n    from: never", "s.yaml:7: faults[0].from: only a fault's until can be never"),
		Entry(nil, step+"faults:\n  - late: cm/a/b\n    until: {log: '('}", "s.yaml:7: faults[0].until.log: error parsing regexp"),
		Entry(nil, "steps: [{name: e2e, test: x}]\nfaults:\n  - reject: {program: e2e}", "s.yaml:6: faults[0].reject.program: e2e is a test, which gets no faults"),
		Entry(nil, step+"faults:\n  - kill: nobody", `s.yaml:6: faults[0].kill: there is no program "nobody"; use one of controller-manager, g`),
		Entry(nil, step+"faults:\n  - reject: {verb: post}", `there is no verb "post"`),
		Entry(nil, step+"faults:\n  - incomplete: cm/a/b", "s.yaml:6: faults[0]: incomplete needs fields"),
		Entry(nil, step+"faults:\n  - {incomplete: cm/a/b, fields: [data.key]}", "s.yaml:6: faults[0].fields[0]: want a JSON pointer"),
		Entry(nil, step+"faults:\n  - {incomplete: cm/a/b, fields: [/metadata/name]}", "use late"),
		Entry(nil, step+"faults:\n  - {unready: pods/a/b, at: init}", "s.yaml:6: faults[0].at: want unscheduled, pulling or init/NAME"),
		Entry(nil, step+"faults:\n  - rotateCA: a/b", "it takes only the word cluster"),
		Entry(nil, step+"faults:\n  - {silent: g, until: never}", "leave out until"),
		Entry(nil, step+"faults:\n  - pause: kube-apiserver", `there is no program "kube-apiserver"`),
		Entry(nil, step+"faults:\n  - {rotateToken: g, beforeSteps: true, until: {step: g}}", "the steps could wait for ever"),
		Entry(nil, step+"faults:\n  - delay: {}", "delay needs by"),
		Entry(nil, step+"faults:\n  - unready: {objects: deployments/a}", "only pods can be unready"),
		Entry(nil, step+"expect:\n  - {objects: cm, cel: self.x}", `this check's variable is "items"`),
		Entry(nil, step+"expect:\n  - {objects: cm, cel: size(items)}", "not true or false"),
		Entry(nil, step+"knownFailure: [explain]", `did you mean "explains"?`),
		Entry(nil, step+"knownFailure: [no-harm]", "no-harm is not turned on"),
		Entry(nil, "", "the scenario tests nothing"),
		Entry(nil, "vars: &a {x: *a}", "an alias contains itself"),
		Entry(nil, "a: &a [x,x,x,x,x,x,x,x]\nb: &b [*a,*a,*a,*a,*a,*a,*a,*a]\nc: &c [*b,*b,*b,*b,*b,*b,*b,*b]\nd: &d [*c,*c,*c,*c,*c,*c,*c,*c]\n"+
			"e: &e [*d,*d,*d,*d,*d,*d,*d,*d]\nf: [*e,*e,*e,*e,*e,*e,*e,*e]", "aliases expand to more than the limit"))

	It("reports every mistake at once", func() {
		_, err := load(header+"timout: 1s\nsettle: soon\nsteps: [{rnu: x}]", nil)
		Expect(strings.Split(err.Error(), "\n")).To(HaveExactElements(HavePrefix("s.yaml:4"), HavePrefix("s.yaml:5"), HavePrefix("s.yaml:6")))
	})

	It("replaces declared variables, in any kind of value, and leaves the rest to the shell", func() {
		s, err := load(header+"vars: {a: one, wait: 1s, n: 1}\nsteps:\n  - run: echo ${a} ${b} $a ${work}\n    timeout: ${wait}\n    retries: ${n}", map[string]string{"a": "x: [${n}", "n": "2"})
		Expect(s, err).To(HaveField("Steps", ConsistOf(scenario.Step{
			Program: scenario.Program{Run: scenario.Command{Shell: "echo x: [${n} ${b} $a ${work}"}}, Timeout: time.Second, Retries: 2,
		})))
	})

	DescribeTable("reads a file however it was saved", func(save func(string) string) {
		s, err := load(save(header+"steps:\n  - &first {run: é, timeout: 1m30s}\n  - {<<: *first, run: y}\n"), nil)
		Expect(s, err).To(HaveField("Steps", HaveExactElements(HaveField("Run.Shell", "é"), And(HaveField("Run.Shell", "y"), HaveField("Timeout", 90*time.Second)))))
	},
		Entry("with a BOM and CRLF", func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }),
		Entry("among empty documents", func(text string) string { return "---\n# nothing\n---\n" + text + "---\n" }),
		Entry("in UTF-16", func(text string) string {
			var saved []byte
			for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
				saved = append(saved, byte(unit), byte(unit>>8))
			}
			return string(saved)
		}))
})
