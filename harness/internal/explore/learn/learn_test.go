package learn_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/explore/learn"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

func TestWhatIsADependency(t *testing.T) {
	asked := object.ConfigMaps.ID("shop", "asked")
	listed := object.Secrets.ID("shop", "listed")
	own := object.ConfigMaps.ID("shop", "own")
	work := object.Services.ID("shop", "work")
	clean := func(random string) []trace.Event {
		var events []trace.Event
		for _, id := range []object.ID{asked, listed, own, work, object.ConfigMaps.ID("shop", "unread"), object.Secrets.ID("shop", random)} {
			events = append(events, trace.Event{Type: trace.Change, Verb: "create", Object: id})
		}
		read := func(program, verb string, id object.ID) trace.Event {
			return trace.Event{Type: trace.Response, Code: 200, Program: program, Verb: verb, Object: id}
		}
		return append(events,
			trace.Event{Type: trace.Commit, Code: 201, Program: "op", Verb: "create", Object: own},
			trace.Event{Type: trace.Request, Program: "op", Verb: "get", Object: own},
			read("op", "get", own), read("op", "get", asked), read("op", "list", object.Secrets.ID("shop", "")),
			read("op", "watch", object.Services.ID("", "")), read(scenario.ControllerManager, "list", object.ConfigMaps.ID("", "")))
	}
	profile := learn.From(plantest.Draw(t, "operators: [{name: op, run: x}]", nil), nil, [][]trace.Event{clean("a"), clean("b")})
	want := learn.Profile{
		Objects:  []*learn.Use{{ID: asked, ByName: true}, {ID: listed}, {ID: work, Work: true}},
		Writes:   []scenario.Request{{Program: "op", Verb: "create", Resource: "configmaps", Namespace: "shop", Name: "own"}},
		Watches:  []scenario.Watches{{Program: "op", Resource: "services"}},
		Inputs:   []object.ID{asked, listed},
		Children: []learn.Child{{ID: own}},
		Users:    map[object.ID][]string{own: {"op"}},
		Callers:  []string{"op"},
		Reads:    []scenario.Request{{Program: "op", Verb: "get", Resource: "configmaps"}},
	}
	if !reflect.DeepEqual(profile, want) {
		t.Errorf("got %+v, which is %q", profile, profile.Describe())
	}
}

func TestOnlyTheGrantsThatWereUsedAreDependencies(t *testing.T) {
	p := plantest.Draw(t, `operators: [{name: op, run: x}]
setup:
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: pods}, rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
  - {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: nodes}, rules: [{apiGroups: [""], resources: [nodes], verbs: [get]}]}`, nil)
	manifests, err := manifest.Load(p)
	if err != nil {
		t.Fatal(err)
	}
	events := []trace.Event{{Type: trace.Request, Program: "op", Verb: "get", Object: object.Pods.ID("shop", "web")}}
	for _, name := range []string{"pods", "nodes"} {
		role := object.ID{Resource: object.ClusterRoles, Name: name}
		binding := object.ID{Resource: object.ClusterRoleBindings, Name: name}
		events = append(events, trace.Event{Type: trace.Change, Verb: "create", Object: role}, trace.Event{Type: trace.Change, Verb: "create", Object: binding},
			trace.Event{Type: trace.Uses, Program: "op", Verb: trace.UseBinding, Object: binding, Through: []object.ID{role}})
	}
	got := learn.From(p, manifests, [][]trace.Event{events}).Describe()
	if !slices.Equal(got, []string{"clusterrolebindings/pods", "clusterroles/pods"}) {
		t.Errorf("got %q", got)
	}
}

func TestWhatCannotMatterIsNotLearned(t *testing.T) {
	own, pod := object.ConfigMaps.ID("shop", "own"), object.Pods.ID("shop", "web")
	var events []trace.Event
	add := func(more ...trace.Event) {
		for _, e := range more {
			e.Seq, e.At = int64(len(events)+1), time.Duration(len(events))*time.Millisecond
			events = append(events, e)
		}
	}
	write := func(verb string, changes bool) {
		add(trace.Event{Type: trace.Request, Program: "op", Verb: verb, Object: own})
		add(trace.Event{Type: trace.Commit, Code: 200, Program: "op", Verb: verb, Object: own, Request: int64(len(events))})
		if changes {
			add(trace.Event{Type: trace.Change, Verb: verb, Object: own})
		}
	}
	for program, selector := range map[string]string{"op": "app=web", "other": "app=db"} {
		add(trace.Event{Type: trace.Response, Code: 200, Program: program, Verb: "watch", Object: object.Pods.ID("", ""), Selector: selector})
	}
	add(trace.Event{Type: trace.Change, Verb: "create", Object: pod, Labels: map[string]string{"app": "web"}})
	write("create", true)
	write("patch", true)
	write("update", false)
	profile := learn.From(plantest.Draw(t, "operators: [{name: op, run: x}, {name: other, run: x}]", nil), nil, [][]trace.Event{events})
	if len(profile.Writes) != 2 || profile.Writes[1].Verb != "patch" {
		t.Errorf("the writes are %v", profile.Writes)
	}
	if len(profile.Lively) != 1 || profile.Lively[0].Watch != (scenario.Watches{Program: "op", Resource: "pods"}) {
		t.Errorf("the watches with events are %v", profile.Lively)
	}
}

func TestOnlyTheWebhooksThatAProgramCallsAreDependencies(t *testing.T) {
	const service = "clientConfig: {service: {namespace: shop, name: hook}}"
	admission := func(name, operation, resource string) string {
		return fmt.Sprintf("\n  - {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: %s}, webhooks: [{name: a.b.c, %s,"+
			" rules: [{apiGroups: [example.com], operations: [%s], resources: [%q]}]}]}", name, service, operation, resource)
	}
	converting := func(plural string) string {
		return fmt.Sprintf("\n  - {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[1]s.example.com}, spec: {group: example.com, scope: Cluster,"+
			" names: {plural: %[1]s, kind: K%[1]s}, versions: [{name: v1, served: true}, {name: v2, served: true, storage: true}], conversion: {strategy: Webhook, webhook: {%[2]s}}}}", plural, service)
	}
	p := plantest.Draw(t, "operators: [{name: op, run: x}]\nsetup:"+converting("olds")+converting("news")+converting("nones")+
		admission("status", "UPDATE", "news/status")+admission("parts", `"*"`, "*/*")+admission("whole", "UPDATE", "*")+admission("creation", "CREATE", "news/*"), nil)
	manifests, err := manifest.Load(p)
	if err != nil {
		t.Fatal(err)
	}
	old, recent := object.ID{Resource: "olds.example.com", Name: "a"}, object.ID{Resource: "news.example.com", Name: "a"}
	got := learn.From(p, manifests, [][]trace.Event{{
		{Type: trace.Change, Verb: "create", Object: old},
		{Type: trace.Change, Verb: "create", Object: recent},
		{Type: trace.Request, Program: "op", Verb: "get", Object: old, Version: "v1"},
		{Type: trace.Request, Program: "op", Verb: "get", Object: recent, Version: "v2"},
		{Type: trace.Request, Program: "op", Verb: "list", Object: object.ID{Resource: "nones.example.com"}, Version: "v1"},
		{Type: trace.Commit, Code: 200, Program: "op", Verb: "update", Subresource: "status", Object: recent},
	}}).Webhooks
	if !slices.Equal(got, []string{"olds.example.com", "status", "parts"}) {
		t.Errorf("got %q", got)
	}
}

func TestAProgramsOwnPodCannotBeLate(t *testing.T) {
	own, other := object.Pods.ID("shop", "op-0"), object.Pods.ID("shop", "web-0")
	var events []trace.Event
	for _, id := range []object.ID{own, other} {
		events = append(events, trace.Event{Type: trace.Change, Verb: "create", Object: id}, trace.Event{Type: trace.Response, Code: 200, Program: "op", Pod: own.Name, Verb: "get", Object: id})
	}
	got := learn.From(plantest.Draw(t, "operators: [{name: op, run: x}]", nil), nil, [][]trace.Event{events}).Objects
	if len(got) != 1 || got[0].ID != other {
		t.Errorf("got %+v", got)
	}
}

func TestAWatchIsLivelyOnlyUntilItsLastEvent(t *testing.T) {
	watch := scenario.Watches{Program: "op", Resource: "pods"}
	change := trace.Event{Type: trace.Change, Verb: "update", Object: object.Pods.ID("shop", "web")}
	got := learn.From(plantest.Draw(t, "operators: [{name: op, run: x}]", nil), nil, [][]trace.Event{{
		{Type: trace.Response, Code: 200, Program: "op", Verb: "watch", Object: object.Pods.ID("", "")},
		change, {Type: trace.StepEnd, Check: "steps[0]"}, change, {Type: trace.StepEnd, Check: "steps[1]"},
	}}).Lively
	if !slices.Equal(got, []learn.Lively{{Watch: watch, IsEarly: true, StepsDone: 1}}) {
		t.Errorf("got %+v", got)
	}
}

func TestTheLastWriteOfAStatusIsTheEarliestThatIsLastInAnyRun(t *testing.T) {
	clean := func(name string, writes int) []trace.Event {
		id := object.Services.ID("shop", name)
		events := []trace.Event{{Type: trace.Change, Verb: "create", Object: id}}
		for i := range int64(writes) {
			write := trace.Event{Seq: 10 * (i + 1), Type: trace.Request, Program: "op", Verb: "update", Object: id, Subresource: "status"}
			commit := write
			commit.Seq, commit.Type, commit.Request = write.Seq+2, trace.Commit, write.Seq
			events = append(events, write, trace.Event{Seq: write.Seq + 1, Type: trace.Change, Verb: "update", Object: id}, commit)
		}
		return events
	}
	for fewest, want := range map[int][]int{1: nil, 3: {3}} {
		for _, secondName := range []string{"work", "generated"} {
			var got []int
			runs := [][]trace.Event{clean("work", 4), clean(secondName, fewest)}
			for _, last := range learn.From(plantest.Draw(t, "operators: [{name: op, run: x}]", nil), nil, runs).LastStatuses {
				got = append(got, last.Nth.Min)
			}
			if !slices.Equal(got, want) {
				t.Errorf("with 4 writes of work and %d of %s, got %v", fewest, secondName, got)
			}
		}
	}
}
