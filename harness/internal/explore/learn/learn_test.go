package learn_test

import (
	"reflect"
	"testing"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/explore/learn"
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
			read("op", "get", own), read("op", "get", asked), read("op", "list", object.Secrets.ID("shop", "")),
			read("op", "watch", object.Services.ID("", "")), read(scenario.ControllerManager, "list", object.ConfigMaps.ID("", "")))
	}
	profile := learn.From(plantest.Draw(t, "operators: [{name: op, run: x}]", nil), nil, [][]trace.Event{clean("a"), clean("b")})
	want := learn.Profile{
		Objects: []*learn.Use{{ID: asked, ByName: true}, {ID: listed}, {ID: work, Work: true}},
		Writes:  []scenario.Request{{Program: "op", Verb: "create", Resource: "configmaps", Namespace: "shop", Name: "own"}},
		Watches: []scenario.Watches{{Program: "op", Resource: "services"}},
	}
	if !reflect.DeepEqual(profile, want) {
		t.Errorf("got %q", profile.Describe())
	}
}
