package endstate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/endstate"
	"github.com/tardy/tardy/harness/internal/record/names"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// ended returns the watch and the mirror of a run whose program wrote the objects, which are given in YAML.
func ended(t *testing.T, objects ...string) (*endstate.Watch, *object.Mirror) {
	t.Helper()
	table := names.New(nil)
	watch := endstate.NewWatch(table)
	mirror := object.NewMirror(object.NewCatalog(object.Builtin()))
	for _, text := range objects {
		o := &object.Object{}
		err := yaml.Unmarshal([]byte(text), &o.Object)
		if err != nil {
			t.Fatal(err)
		}
		id, _ := mirror.Catalog.Identify(o)
		mirror.Apply(object.Change{Object: o})
		table.Observe(&trace.Event{Type: trace.Change, Verb: "create", Object: id, GenerateName: o.GetGenerateName()})
		table.Assigned(id, o)
		watch.Observe(trace.Event{Type: trace.Commit, Program: "op", Verb: "create", Object: id})
	}
	return watch, mirror
}

func baselineOf(t *testing.T, runs ...[]string) *endstate.Baseline {
	t.Helper()
	var states []endstate.State
	for _, objects := range runs {
		watch, mirror := ended(t, objects...)
		states = append(states, watch.Clean(mirror))
	}
	return endstate.NewBaseline(states...)
}

func thing(kind, name, metadata, rest string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {namespace: n1, name: %s, %s}, %s}", kind, name, metadata, rest)
}

func configMap(metadata, rest string) []string {
	return []string{thing("ConfigMap", "c", metadata, rest)}
}

func uid(n int) string { return fmt.Sprintf("0000000%d-7a35-4c59-9d52-3f0f1f6f8a10", n) }

func keyedByUID(n int, value string) []string {
	return configMap("uid: "+uid(n), fmt.Sprintf("data: {rule-%s: %s}", uid(n), value))
}

func ownedByPod(suffix string) []string {
	return append(configMap("ownerReferences: [{name: web-"+suffix+"}]", ""), thing("Pod", "web-"+suffix, "generateName: web-", ""))
}

func balanced(addresses ...string) []string {
	var services []string
	for i, address := range addresses {
		services = append(services, thing("Service", fmt.Sprint("s", i), "", "status: {x: 1, loadBalancer: {ingress: ["+address+"]}}"))
	}
	return services
}

func release(statuses ...string) []string {
	var records []string
	for i, status := range statuses {
		records = append(records, thing("Secret", fmt.Sprint("sh.helm.release.v1.app.v", i+1), fmt.Sprintf(`labels: {version: "%d", status: %s}`, i+1, status), ""))
	}
	return records
}

func condition(more string) []string {
	return configMap("", `status: {conditions: [{type: Ready, status: "True", reason: Done}`+more+"]}")
}

func TestDifferences(t *testing.T) {
	const one, two = "{ip: 192.0.2.1}", "{ip: 192.0.2.2}"
	data := func(text string) []string { return configMap("", "data: {"+text+"}") }
	for name, c := range map[string]struct {
		clean, other, trial []string
		// want holds the places, with a question mark after a minor one.
		want string
	}{
		"data":                                {data("a: x"), nil, data("a: z"), "c data.a"},
		"more than five fields":               {data("a: x, b: x, c: x, d: x, e: x, f: x"), nil, data(""), "c data.a, c data.b, c data.c, c data.d, c data.e, c data.f"},
		"an object that is missing":           {data(""), nil, nil, "c"},
		"one too many":                        {nil, nil, data(""), "c"},
		"a finalizer":                         {configMap("", ""), nil, configMap("finalizers: [x]", ""), "c metadata.finalizers[x]"},
		"a label":                             {configMap("labels: {a: x}", ""), nil, configMap("", ""), "c metadata.labels.a?"},
		"a leader's record":                   {configMap("annotations: {control-plane.alpha.kubernetes.io/leader: a}", ""), nil, configMap("annotations: {control-plane.alpha.kubernetes.io/leader: b}", ""), ""},
		"a value that varies":                 {data("a: x"), data("a: w"), data("a: z"), ""},
		"such a value that is missing":        {data("a: x"), data("a: w"), data(""), "c data.a"},
		"a key with a UID":                    {keyedByUID(1, "x"), keyedByUID(2, "x"), keyedByUID(3, "x"), ""},
		"its value":                           {keyedByUID(1, "x"), keyedByUID(2, "x"), keyedByUID(3, "z"), "c data.rule-<the uid of configmaps/n1/c>"},
		"a key that the program makes up":     {data("k1: x"), data("k2: x"), data("k3: x"), ""},
		"one more of those":                   {data("k1: x"), data("k2: x"), data("k3: x, k4: x"), "c data.*"},
		"another value under it":              {data("k1: x"), data("k2: x"), data("k3: z"), "c data.*"},
		"a pod's name":                        {ownedByPod("aaaaa"), ownedByPod("aaaaa"), ownedByPod("bbbbb"), ""},
		"addresses that have changed hands":   {balanced(one, two), nil, balanced(two, one), ""},
		"an address that is given twice":      {balanced(one, two), nil, balanced(one, one), "s1 status.loadBalancer.ingress[0].ip?"},
		"no address":                          {balanced(one, two), nil, balanced(one, ""), "s1 status.loadBalancer.ingress[0].ip"},
		"a list in another order":             {configMap("", "spec: [a, b]"), nil, configMap("", "spec: [b, a]"), ""},
		"a list with another item":            {configMap("", "spec: [a, b]"), nil, configMap("", "spec: [a, c]"), "c spec[1]"},
		"a healthy condition more":            {condition(""), nil, condition(`, {type: Degraded, status: "False"}`), ""},
		"an alarming one":                     {condition(""), nil, condition(`, {type: Degraded, status: "True"}`), "c status.conditions[Degraded].status, c status.conditions[Degraded].type?"},
		"no word of a trouble that is past":   {condition(`, {type: Suspended, status: "False"}`), nil, condition(""), "c status.conditions[Suspended].status?, c status.conditions[Suspended].type?"},
		"that trouble":                        {condition(`, {type: Suspended, status: "False"}`), nil, condition(`, {type: Suspended, status: "True"}`), "c status.conditions[Suspended].status"},
		"no word of success":                  {condition(`, {type: Synced, status: "True"}`), nil, condition(""), "c status.conditions[Synced].status, c status.conditions[Synced].type?"},
		"no status at all":                    {configMap("", "status: {a: 1}"), nil, configMap("", ""), "c status.a"},
		"a later revision of a release":       {release("deployed"), nil, release("superseded", "deployed"), ""},
		"a release that stays pending":        {release("deployed"), nil, release("pending-install"), "sh.helm.release.v1.app.v* metadata.labels.status"},
		"an empty field that a run lacks":     {data(""), nil, data(`a: ""`), ""},
		"a time, which is new in every trial": {data("a: 2030-01-02T03:04:05Z"), nil, data("a: 2031-01-02T03:04:05Z"), ""},
	} {
		baseline := baselineOf(t, c.clean, c.clean)
		if c.other != nil {
			baseline = baselineOf(t, c.clean, c.other)
		}
		watch, mirror := ended(t, c.trial...)
		var places []string
		for _, d := range baseline.Differences(watch.State(mirror, baseline), nil) {
			places = append(places, strings.TrimSpace(d.Object.Name+" "+d.Field)+map[bool]string{true: "?"}[d.Minor])
		}
		if strings.Join(places, ", ") != c.want {
			t.Errorf("%s: got %q", name, places)
		}
	}
}

func TestTheBaselineChecksItself(t *testing.T) {
	a, b := configMap("", "data: {k: a, same: x}"), configMap("", "data: {k: b, same: x}")
	if !baselineOf(t, a, a, a).ChecksOut() || baselineOf(t, a, a, b).ChecksOut() || !baselineOf(t, a, a, b, b).ChecksOut() {
		t.Error("only the baseline with an odd run out is to fail its check")
	}
	leftOut := baselineOf(t, a, a, b).LeftOut()
	if !slices.Equal(leftOut, []string{"configmaps/n1/c: data.k"}) {
		t.Errorf("it leaves out %q", leftOut)
	}
}

func TestWhatSameEndIgnores(t *testing.T) {
	sameEnd := scenario.SameEnd{Ignore: []scenario.Ignored{{Objects: "configmaps/n1", Fields: []string{"data.last"}}, {Objects: "secrets/n1/tmp-*"}, {Objects: "namespaces/x"}}}
	for place, want := range map[trace.Place]bool{
		{Object: object.ConfigMaps.ID("n1", "c"), Field: "data.last"}:    true,
		{Object: object.ConfigMaps.ID("n1", "c"), Field: "data.last.at"}: true,
		{Object: object.ConfigMaps.ID("n1", "c"), Field: "data.lasting"}: false,
		{Object: object.ConfigMaps.ID("n1", "c")}:                        false,
		{Object: object.ConfigMaps.ID("n2", "c"), Field: "data.last"}:    false,
		{Object: object.Secrets.ID("n1", "tmp-1")}:                       true,
		{Object: object.Secrets.ID("n1", "tls")}:                         false,
		{Object: object.Namespaces.ID("", "x")}:                          true,
		{Object: object.Namespaces.ID("", "y")}:                          false,
	} {
		if endstate.Ignores(sameEnd, place) != want {
			t.Errorf("%+v is ignored: %t", place, !want)
		}
	}
}

func TestAHeartbeatAltersOnlyTimes(t *testing.T) {
	beat := func(at, phase string) *object.Object {
		return &object.Object{Object: map[string]any{"metadata": map[string]any{"resourceVersion": at}, "status": map[string]any{"at": at, "phase": phase}}}
	}
	first := beat("2030-01-02T03:04:05Z", "a")
	if !endstate.IsHeartbeat(object.Update{Old: first, New: beat("2030-01-02T03:04:15Z", "a")}) || endstate.IsHeartbeat(object.Update{Old: first, New: beat("2030-01-02T03:04:15Z", "b")}) {
		t.Error("only the change of a time is a heartbeat")
	}
}

func TestOnlyWhatIsLeftOverIsGraveAfterADeletionOfWorkThatWasHalfDone(t *testing.T) {
	kept, changed := thing("Secret", "kept", "", ""), thing("ConfigMap", "count", "", "data: {made: '1'}")
	b := baselineOf(t, []string{kept, changed}, []string{kept, changed})
	watch, mirror := ended(t, thing("ConfigMap", "count", "", "data: {made: '0'}"), thing("ConfigMap", "left", "", ""))
	var got []string
	for _, d := range endstate.MinorUnlessExtra(b.Differences(watch.State(mirror, b), nil)) {
		got = append(got, fmt.Sprint(d.Object.Name, " ", d.Minor))
	}
	if !slices.Equal(got, []string{"left false", "count true", "kept true"}) {
		t.Errorf("got %q", got)
	}
}
