package life_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/explore/learn"
	"github.com/tardy/tardy/harness/internal/explore/life"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/plan/preflight"
	"github.com/tardy/tardy/harness/scenario"
)

const crd = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: shops.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: shops, kind: Shop}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {properties: {spec: {properties: {
        replicas: {type: integer, default: 2}, port: {type: integer}, open: {type: boolean}, motto: {type: string}}}}}}
`

// derive returns the lives of an operator whose sample is a Shop in the namespace, with the spec.
func derive(t *testing.T, namespace, spec string, profile learn.Profile) []life.Life {
	t.Helper()
	p := plantest.Draw(t, `
setup:
  - crd.yaml
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: prices}, data: {tax: "1"}} # the next replaces it
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: prices}, data: {list: "a long list of prices", tax: "7"}}
operators: [{name: op, run: "true"}]
images: {helper: {host: true, optional: true}}
steps: [{name: installed, apply: {apiVersion: example.com/v1, kind: Shop, metadata: {namespace: `+namespace+`, name: s}, spec: `+spec+`}}]
expect: [{object: shops/`+namespace+`/s}]`, map[string]string{"crd.yaml": crd})
	inputs, err := preflight.Prepare(p)
	if err != nil {
		t.Fatal(err)
	}
	lives := life.Derive(life.Source{Plan: p, Manifests: inputs.Manifests(), Profile: profile})
	for _, l := range lives {
		_, err := preflight.Prepare(l.Plan)
		if err != nil || l.Plan.Validate() != nil || !slices.Contains(l.Plan.Rests(), l.First) || !slices.Contains(l.Plan.Rests(), len(l.Plan.Steps)-1) {
			t.Errorf("%s cannot run, or does not go from rest to rest: %v, %v", l.Label, err, l.Plan.Validate())
		}
		if len(l.Plan.Expect) > 0 != (l.Name == life.Restart) {
			t.Errorf("%s expects %v", l.Label, l.Plan.Expect)
		}
	}
	return lives
}

var operator = learn.Profile{Callers: []string{"op"}}

// patches returns those of each life with the name, as JSON.
func patches(lives []life.Life, name string) []string {
	var all []string
	for _, l := range lives {
		var own []string
		for _, step := range l.Plan.Steps {
			if step.Patch != nil && l.Name == name {
				text, _ := json.Marshal(step.Patch.Merge)
				own = append(own, strings.ReplaceAll(string(text), `"`, ""))
			}
		}
		if own != nil {
			all = append(all, strings.Join(own, " "))
		}
	}
	return all
}

func labels(lives []life.Life, name string) (all []string) {
	for _, l := range lives {
		if l.Name == name {
			all = append(all, l.Label)
		}
	}
	return all
}

func TestWhatIsChanged(t *testing.T) {
	reader := operator
	reader.Inputs = []object.ID{object.ConfigMaps.ID("default", "prices")}
	for _, c := range []struct {
		spec    string
		profile learn.Profile
		want    []string
	}{
		{"{replicas: 1, port: 8, key: {size: 256}, open: true}", operator, []string{"{spec:{replicas:3}} {spec:{replicas:2}}", "{spec:{open:false}} {spec:{open:true}}"}},
		{"{}", reader, []string{"{spec:{replicas:4}} {spec:{replicas:3}}", "{spec:{open:true}} {spec:{open:false}}", "{data:{tax:8}} {data:{tax:7}}"}},
		{"{image: 'shop:1', disk: {size: 10Gi}, heap: 1Gi, name: image}", operator, []string{
			"{spec:{replicas:4}} {spec:{replicas:3}}", "{spec:{disk:{size:20Gi}}}", "{spec:{image:shop:1-2}}", "{spec:{open:true}} {spec:{open:false}}",
		}},
		{"{image: 'host:5000/shop', size: large}", operator, []string{
			"{spec:{replicas:4}} {spec:{replicas:3}}", "{spec:{image:host:5000/shop:2}}", "{spec:{open:true}} {spec:{open:false}}",
		}},
		{"{image: 'shop@sha256:0'}", operator, []string{"{spec:{replicas:4}} {spec:{replicas:3}}", "{spec:{open:true}} {spec:{open:false}}"}},
		{"{open: false, tills: [{name: a, count: 1}, {name: b}]}", operator, []string{
			"{spec:{tills:[{count:3,name:a},{name:b}]}} {spec:{tills:[{count:2,name:a},{name:b}]}}", "{spec:{open:true}} {spec:{open:false}}", "{spec:{replicas:4}} {spec:{replicas:3}}",
		}},
	} {
		got := patches(derive(t, "default", c.spec, c.profile), life.Change)
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.spec, got, c.want)
		}
	}
}

func TestOnlyANamespaceOfTheSamplesOwnIsDeleted(t *testing.T) {
	inShop := operator
	inShop.Workloads = []learn.Workload{{ID: object.ID{Resource: "deployments.apps", Namespace: "shop", Name: "op"}, Name: "op"}}
	for _, c := range []struct {
		namespace string
		profile   learn.Profile
		want      int
	}{{"shop", operator, 2}, {"default", operator, 1}, {"shop", inShop, 1}} {
		got := labels(derive(t, c.namespace, "{}", c.profile), life.Delete)
		if len(got) != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestEachChildIsDeletedAndSomeAreOverwritten(t *testing.T) {
	parent := operator
	parent.Children = []learn.Child{{ID: object.Secrets.ID("default", "key"), Key: "k"}, {ID: object.ConfigMaps.ID("default", "menu"), Key: "today"}}
	lives := derive(t, "default", "{}", parent)
	want := []string{"damage by deleting secrets/default/key", "damage by changing configmaps/default/menu", "damage by deleting configmaps/default/menu"}
	if !slices.Equal(labels(lives, life.Damage), want) || !slices.Equal(patches(lives, life.Damage), []string{"{data:{today:overwritten}}"}) {
		t.Errorf("got %q with %q", labels(lives, life.Damage), patches(lives, life.Damage))
	}
}

func TestJobsAreFinishedOnlyIfAnOperatorMakesOne(t *testing.T) {
	for resource, want := range map[string][]string{"jobs.batch": {"{status:{phase:Succeeded}}"}, "secrets": nil} {
		parent := operator
		parent.Children = []learn.Child{{ID: object.ID{Resource: resource, Namespace: "default", Name: "child"}}}
		got := patches(derive(t, "default", "{}", parent), life.Recreate)
		if !slices.Equal(got, want) {
			t.Errorf("with %s, got %q", resource, got)
		}
	}
}

func TestASampleWhoseCRDAnOperatorInstallsIsKnownFromTheCleanRuns(t *testing.T) {
	p := plantest.Draw(t, `operators: [{name: op, run: "true"}]
steps: [{apply: {apiVersion: example.com/v1, kind: Policy, metadata: {name: p}}}]`, nil)
	inputs, err := preflight.Prepare(p)
	if err != nil {
		t.Fatal(err)
	}
	for seen, want := range map[object.ID][]string{
		{Resource: "policies.example.com", Name: "p"}:                       {"policies.example.com/p"},
		{Resource: "policies.example.com", Namespace: "default", Name: "p"}: {"policies.example.com/default/p"},
		{Resource: "policyreports.example.com", Name: "p"}:                  nil,
	} {
		profile := operator
		profile.Sample = []object.ID{seen}
		var got []string
		for _, l := range life.Derive(life.Source{Plan: p, Manifests: inputs.Manifests(), Profile: profile}) {
			if l.Name == life.Delete {
				got = append(got, l.Plan.Steps[l.First+1].Delete)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("with %s, it deletes %q", seen, got)
		}
	}
}

func TestAGateHasNoLives(t *testing.T) {
	lives := derive(t, "default", "{replicas: 1}", learn.Profile{})
	if len(lives) > 0 {
		t.Errorf("got %+v", lives)
	}
}

func TestTheScenariosOwnStepsNeverWaitForSlowPods(t *testing.T) {
	const apply, rest = "{apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}}}", "{wait: {rest: true}}"
	for steps, isSlow := range map[string]bool{apply + ", " + rest: true, rest + ", " + apply: false} {
		p := plantest.Draw(t, "clock: skip\noperators: [{name: op, run: x}]\nsteps: ["+steps+"]", nil)
		lives := life.Derive(life.Source{Plan: p, Profile: operator, Changed: "changed.yaml"})
		if slices.ContainsFunc(lives, func(l life.Life) bool { return l.Plan.Cluster.SlowPods > 0 }) != isSlow {
			t.Errorf("%s: want %v", steps, isSlow)
		}
	}
}

func TestPodsAreSlowOnlyInAChangeOnTheSkippingClock(t *testing.T) {
	for keys, want := range map[string]time.Duration{"clock: skip": 30 * time.Second, "clock: real": 0, "clock: skip\ncluster: {slowPods: 5s}": 5 * time.Second} {
		p := plantest.Draw(t, keys+"\noperators: [{name: op, run: x}]\nsteps: [{apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}}}]", nil)
		lives := life.Derive(life.Source{Plan: p, Profile: operator, Changed: "changed.yaml"})
		for _, l := range lives {
			if l.Name != life.Change && l.Plan.Cluster.SlowPods != p.Cluster.SlowPods {
				t.Errorf("%q: %s has slow pods", keys, l.Label)
			}
		}
		change := lives[slices.IndexFunc(lives, func(l life.Life) bool { return l.Name == life.Change })]
		if change.Plan.Cluster.SlowPods != want {
			t.Errorf("%q: got %s", keys, change.Plan.Cluster.SlowPods)
		}
	}
}

func TestAnotherControllerSharesOnlyWhatAnOperatorEdits(t *testing.T) {
	for write, isShared := range map[scenario.Request]bool{
		{Program: "op", Verb: "update", Name: "s"}:                       true,
		{Program: "op", Verb: "patch", Name: "s"}:                        true,
		{Program: "op", Verb: "patch", Name: "s", Subresource: "status"}: false,
		{Program: "op", Verb: "patch", Name: "another"}:                  false,
		{Program: "op", Verb: "delete", Name: "s"}:                       false,
		{Program: "gate", Verb: "patch", Name: "s"}:                      false,
	} {
		write.Resource, write.Namespace = "shops.example.com", "default"
		got := patches(derive(t, "default", "{}", learn.Profile{Callers: operator.Callers, Writes: []scenario.Request{write}}), life.Share)
		if slices.Equal(got, []string{"{metadata:{finalizers:[tardy.invalid/other-controller]}}"}) != isShared {
			t.Errorf("%+v gives %q", write, got)
		}
	}
}

func TestNoStepWaitsBetweenTheSampleAndItsSharing(t *testing.T) {
	p := plantest.Draw(t, `operators: [{name: op, run: "true"}]
steps:
  - {name: before, run: "true"}
  - {name: first, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}
  - {name: second, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: b}}}
  - {name: waits, wait: {object: cm/default/out}}`, nil)
	inputs, err := preflight.Prepare(p)
	if err != nil {
		t.Fatal(err)
	}
	edit := scenario.Request{Program: "op", Verb: "patch", Resource: "configmaps", Namespace: "default", Name: "a"}
	var names []string
	for _, l := range life.Derive(life.Source{Plan: p, Manifests: inputs.Manifests(), Profile: learn.Profile{Callers: operator.Callers, Writes: []scenario.Request{edit}}}) {
		for _, step := range l.Plan.Steps {
			if l.Name == life.Share {
				names = append(names, step.Name)
			}
		}
	}
	if strings.Join(names, " ") != "before first second installed share shared" {
		t.Errorf("got %q", names)
	}
}
