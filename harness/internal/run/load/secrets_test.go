package load_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/chart"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/run/load"
	"github.com/tardy/tardy/harness/scenario"
)

type values = map[string]string

// project makes a folder with the files the current one. The scenario is given without its header.
func project(t *testing.T, body string, files values) {
	t.Helper()
	t.Chdir(t.TempDir())
	write(t, "s.yaml", plantest.Header+body, 0o644)
	for name, content := range files {
		write(t, name, content, 0o644)
	}
}

func write(t *testing.T, name, content string, mode os.FileMode) {
	t.Helper()
	NewWithT(t).Expect(os.MkdirAll(filepath.Dir(name), 0o755)).To(Succeed())
	NewWithT(t).Expect(os.WriteFile(name, []byte(content), mode)).To(Succeed())
}

func open(t *testing.T, file string, set values) load.Loaded {
	t.Helper()
	all, err := load.All(load.Options{Paths: []string{file}, Set: set})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return all[0]
}

// save writes the plan, and returns its text.
func save(t *testing.T, p *plan.Plan) string {
	t.Helper()
	content, err := p.YAML()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	write(t, plan.FileName, string(content), 0o644)
	return string(content)
}

const secretFile = "{apiVersion: v1, kind: Secret, metadata: {name: shop-database}, stringData: {user: admin, password: MARKER-held, host: shop-database}}"

func TestWhichValuesOfSetAreSaved(t *testing.T) {
	project(t, `vars: {a: The-Default, pin: "0", enableAuth: "false", space: default}
setup: [secret.yaml]
steps: [{run: "echo ${a} ${pin} ${enableAuth}"}]
faults: [{late: "configmaps/${space}/ca"}]`, values{"secret.yaml": secretFile, "bin/operator-v2": ""})
	for setting, isSaved := range map[string]bool{
		"a=flawed": true, "a=12": true, "a=1.33.4": true, "a=The-Default": true, "a=bin/operator-v2": true, "space=team-one": true, "enableAuth=true": true,
		"a=Xk29": false, "a=team-one": false, "a=bin/operator-v3": false, "a=admin": false, "pin=4711": false, "pin=flawed": false,
	} {
		name, value, _ := strings.Cut(setting, "=")
		p := open(t, "s.yaml", values{name: value}).Sample
		saved := save(t, p)
		if strings.Contains(saved, value) != isSaved || strings.Contains(saved, "${"+name+"}") == isSaved || (p.ShownValues()[name] == value) != isSaved {
			t.Errorf("--set %s is shown as %s, and gives\n%s", setting, p.ShownValues()[name], saved)
		}
	}
}

func TestASavedPlanHasNoSecretAndGetsThemAllBack(t *testing.T) {
	g := NewWithT(t)
	project(t, `vars: {given: none, build: fixed}
setup:
  - secret.yaml
  - {apiVersion: v1, kind: Secret, metadata: {name: only-given}, stringData: {a: "${given}"}}
  - {apiVersion: v1, kind: Secret, metadata: {name: mixed}, stringData: {a: "${given}", b: MARKER-inline, c: "x-${build}x"}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: copy}, data: {a: MARKER-held}}
steps:
  - {run: "echo ${given} ${build} MARKER-held shop-database", env: {A: MARKER-held, B: MARKER-inline}}
expect: [{object: configmaps/default/copy, cel: "self.data.a == 'MARKER-held'"}]`, values{"secret.yaml": secretFile})
	first := open(t, "s.yaml", values{"given": "MARKER-given", "build": "flawed"})
	saved := save(t, first.Sample)
	g.Expect(saved).NotTo(ContainSubstring("MARKER"))
	g.Expect(saved).To(MatchRegexp(`run: echo \$\{given\} flawed left-out-by-tardy-\d shop-database`))

	again := open(t, plan.FileName, values{"given": "MARKER-given"})
	g.Expect(again.Warnings).To(BeEmpty())
	g.Expect(again.Sample.Steps).To(Equal(first.Sample.Steps))
	g.Expect(again.Sample.Expect).To(Equal(first.Sample.Expect))
	for i, item := range again.Inputs.Manifests()[manifest.Setup] {
		g.Expect(item.Object).To(Equal(first.Inputs.Manifests()[manifest.Setup][i].Object))
	}
	g.Expect(save(t, again.Sample)).To(Equal(saved))

	without := open(t, plan.FileName, nil)
	g.Expect(without.Warnings).To(ConsistOf(MatchRegexp(`plan.yaml:\d+: vars.given: .* add --set given=VALUE`)))
	g.Expect(save(t, without.Sample)).To(Equal(saved))

	original, err := os.ReadFile("s.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	write(t, "s.yaml", strings.Replace(string(original), "echo", "printf", 1), 0o644)
	_, err = load.All(load.Options{Paths: []string{plan.FileName}})
	g.Expect(err).To(MatchError(MatchRegexp(`plan.yaml:\d+: steps\[0\].run: .* s.yaml#s/steps\[0\].run no longer has this text`)))
	g.Expect(plan.Read(plan.FileName, 1)).NotTo(BeNil(), "judging needs no other file")
}

func TestWhatOneTrialFindsInASecretIsHiddenInTheNext(t *testing.T) {
	g := NewWithT(t)
	project(t, "vars: {a: none}\nsteps: [{run: 'echo ${a} MARKER-written'}]", nil)
	loaded := open(t, "s.yaml", values{"a": "inventory"})
	first, err := loaded.Inputs.Resolve(loaded.Sample)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(save(t, first)).To(ContainSubstring("echo inventory MARKER-written"))
	first.Secrets().Add([]byte("database=inventory"), []byte("MARKER-written"))
	g.Expect(save(t, first)).To(ContainSubstring("echo ${a} left-out-by-tardy-1"))
	second, err := loaded.Inputs.Resolve(loaded.Sample)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(save(t, second)).To(ContainSubstring("echo ${a} left-out-by-tardy-1"))
	g.Expect(second.Secrets().Redact("inventory MARKER-written")).To(Equal("inventory [redacted]"))
}

func TestAScenarioWithoutAFile(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("DEPLOY_TOKEN", "MARKER-exported")
	project(t, "", values{"c/Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}", "c/templates/a.yaml": secretFile})
	set := values{"db.seed": "MARKER-set", "db.pin": "4711", "hosts": "{one,MARKER-item}", "replicas": "2"}
	loaded, err := load.One(&scenario.Scenario{
		Name: "s", Vars: chart.Variables(set), Setup: []scenario.Manifest{{Chart: &scenario.Chart{Path: "c", Set: chart.Typed(set)}}},
		Steps: []scenario.Step{{Program: scenario.Program{
			Run: scenario.Command{Argv: []string{"echo", "--with=MARKER-exported"}}, Env: values{"PASSWORD": "MARKER-env", "MODE": "Very-Careful"},
		}}},
	}, load.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(save(t, loaded.Sample)).NotTo(MatchRegexp("MARKER|4711"))
	again := open(t, plan.FileName, values{"db-seed": "a", "db-pin": "b", "hosts-1": "c"})
	g.Expect(again.Setup[0].Chart.Set).To(And(HaveKeyWithValue("db.seed", "a"), HaveKeyWithValue("db.pin", "b"),
		HaveKeyWithValue("hosts", ConsistOf("one", "c")), HaveKeyWithValue("replicas", BeNumerically("==", 2))))
	g.Expect(again.Steps[0].Env).To(Equal(values{"PASSWORD": plan.StandIn, "MODE": "Very-Careful"}))
	g.Expect(again.Warnings).To(ConsistOf(ContainSubstring("steps[0].env.PASSWORD: a secret was left out"), ContainSubstring("steps[0].run[1]: a secret was left out")))
}

func TestAStoredReferenceToAChartsSet(t *testing.T) {
	project(t, "setup: [{chart: c, set: {name: from-set}}]\nsteps: [{run: 'true'}]", values{
		"c/Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}", "c/templates/a.yaml": "apiVersion: v1\nkind: Secret\nmetadata:\n  name: {{ .Values.name }}",
		plan.FileName: plantest.Header + "setup: [{chart: c, set: {$from: 's.yaml#s/setup[0]'}}]\nsteps: [{run: 'true'}]",
	})
	NewWithT(t).Expect(open(t, plan.FileName, nil).Inputs.Manifests()[manifest.Setup][0].GetName()).To(Equal("from-set"))
}

func TestWhatAProgramInherits(t *testing.T) {
	g := NewWithT(t)
	for _, name := range []string{"LC_TIME", "SHOP_A", "SHOP_B", "OTHER", "HELM_KUBETOKEN"} {
		t.Setenv(name, "set")
	}
	for passEnv, want := range map[string]string{
		"[]": "LC_TIME", "[SHOP_A]": "LC_TIME SHOP_A", "[SHOP_*]": "LC_TIME SHOP_A SHOP_B", "['*']": "LC_TIME OTHER SHOP_A SHOP_B", "[HELM_KUBETOKEN]": "HELM_KUBETOKEN LC_TIME",
	} {
		project(t, "steps: [{run: 'echo $SHOP_A $HOME', passEnv: "+passEnv+"}]", nil)
		loaded := open(t, "s.yaml", nil)
		inherited := plan.Inherited(loaded.Steps[0].Program)
		g.Expect(inherited).To(HaveKey("PATH"))
		maps.DeleteFunc(inherited, func(_, value string) bool { return value != "set" })
		g.Expect(slices.Sorted(maps.Keys(inherited))).To(Equal(strings.Fields(want)), passEnv)
		if strings.Contains(want, "SHOP_A") {
			g.Expect(loaded.Warnings).To(BeEmpty())
		} else {
			g.Expect(loaded.Warnings).To(ConsistOf("s.yaml:4: steps[0].run: $SHOP_A is set for Tardy, but the program does not get it; name it in passEnv"))
		}
	}
	for step, want := range map[string]string{
		"{run: 'true', passEnv: [KUBECONFIG]}": "s.yaml:4: steps[0].passEnv[0]: each program has its own KUBECONFIG",
		"{run: 'true', passEnv: [A=b]}":        `s.yaml:4: steps[0].passEnv[0]: "A=b" is not the name`,
		"{delete: cm/a/b, passEnv: [A]}":       "s.yaml:4: steps[0].passEnv",
	} {
		project(t, "steps: ["+step+"]", nil)
		_, err := load.All(load.Options{Paths: []string{"s.yaml"}})
		g.Expect(err).To(MatchError(ContainSubstring(want)))
	}
}

func TestASecretInTheValuesOfAChartStepIsNotSaved(t *testing.T) {
	project(t, "steps: [{chart: c, set: {password: MARKER-in-a-step, colour: red}}]", values{
		"c/Chart.yaml":       "{apiVersion: v2, name: c, version: 1.0.0}",
		"c/templates/s.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {p: '{{ .Values.password }}'}}",
	})
	saved := save(t, open(t, "s.yaml", nil).Sample)
	g := NewWithT(t)
	g.Expect(saved).To(And(Not(ContainSubstring("MARKER")), ContainSubstring("colour: red")))
	g.Expect(open(t, plan.FileName, nil).Sample.Steps[0].Chart.Set).To(HaveKeyWithValue("password", "MARKER-in-a-step"))
}
