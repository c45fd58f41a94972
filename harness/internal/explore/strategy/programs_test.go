package strategy_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/explore/learn"
	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

func TestWhatProgramsDoGivesPlans(t *testing.T) {
	lease := object.Leases.ID("shop", "leader")
	events := []trace.Event{
		{Type: trace.Request, Program: "op", Verb: "create", Object: lease},
		{Type: trace.Commit, Program: "op", Verb: "create", Object: lease},
		{Type: trace.Change, Verb: "create", Object: lease, Holder: "op", Lease: 15 * time.Second},
		{Type: trace.Request, Program: "gate", Verb: "get", Object: ca},
	}
	always := []string{
		"op started last", "kill after update leases by op", "outage gate at get configmaps by gate",
		"pause op at update leases by op", "kill kube-apiserver", "kill kube-apiserver at get configmaps by gate",
	}
	for _, c := range []struct {
		clock       string
		kinds, want []string
	}{
		{"real", nil, always},
		{"skip", nil, append(always, "silent op", "rotateToken op")},
		{"skip", []string{"silent", "rotateCA"}, []string{"silent op", "rotateCA cluster"}},
	} {
		p := plantest.Draw(t, "clock: "+c.clock+"\noperators: [{name: op, run: x, inCluster: true}]\nsteps: [{name: gate, run: x}]", nil)
		candidates := strategy.Single(p, learn.From(p, nil, [][]trace.Event{events}), c.kinds...)
		if !slices.Equal(describe(candidates), c.want) {
			t.Errorf("%s with %v gives %q", c.clock, c.kinds, describe(candidates))
		}
		for _, candidate := range candidates {
			err := candidate.Plan(p).Validate()
			if err != nil {
				t.Errorf("%s: %v", candidate, err)
			}
		}
	}
}

func TestKeysAndCertificatesGivePlans(t *testing.T) {
	secret := object.Secrets.ID("shop", "ca")
	hooks := object.ValidatingWebhooks.ID("", "hooks")
	events := []trace.Event{
		{Type: trace.Change, Verb: "create", Object: secret, Filled: []object.Pointer{"/data/ca.crt"}, Certificate: true},
		{Type: trace.Change, Verb: "create", Object: ca, Filled: []object.Pointer{"/data/unread"}},
		{Type: trace.Change, Verb: "create", Object: hooks, Filled: []object.Pointer{"/webhooks/0/clientConfig/caBundle"}},
		{Type: trace.Response, Code: 200, Program: "op", Verb: "get", Object: secret},
		{Type: trace.Uses, Verb: trace.UseTrust, Object: hooks, Through: []object.ID{secret}},
	}
	p := plantest.Draw(t, "operators: [{name: op, run: x}]", nil)
	plans := func() []strategy.Candidate {
		return strategy.Single(p, learn.From(p, nil, [][]trace.Event{events}), "incomplete", "rotate")
	}
	want := []string{"incomplete secrets/shop/ca without /data/ca.crt", "incomplete validatingwebhookconfigurations/hooks without /webhooks/0/clientConfig/caBundle"}
	if !slices.Equal(describe(plans()), want) {
		t.Errorf("with a caBundle that nobody keeps, got %q", describe(plans()))
	}
	events = append(events, trace.Event{Type: trace.Commit, Program: "op", Verb: "patch", Object: hooks})
	rotation := plans()[len(plans())-1].Plan(p)
	if rotation.Faults[0].Rotate != "shop/ca" || len(rotation.Expect) != 1 || rotation.Expect[0].Trusts != "hooks" || rotation.Judges["same-end"] {
		t.Errorf("with one that an operator keeps, got %+v", rotation.Scenario)
	}
}

func TestKindsWithoutPlansAreRefused(t *testing.T) {
	for kind, want := range map[string]string{"lates": "did you mean", "delay": "write that fault in a scenario", "reorder": "come with late"} {
		err := strategy.Kinds{"late", kind}.Check()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", kind, err)
		}
	}
}

func TestAnInputComesAfterTheWorkThatNeedsIt(t *testing.T) {
	events := []trace.Event{
		{Type: trace.Change, Verb: "create", Object: ca, Filled: []object.Pointer{"/data/key"}},
		{Type: trace.Response, Code: 200, Program: "op", Verb: "list", Object: object.ConfigMaps.ID("", "")},
	}
	for steps, want := range map[string]int{"[{name: work, delete: cm/a/b}, {name: gate, run: x}]": 2, "[{name: gate, run: x}, {name: work, delete: cm/a/b}]": 0} {
		p := plantest.Draw(t, "operators: [{name: op, run: x}]\nsteps: "+steps, nil)
		candidates := strategy.Single(p, learn.From(p, nil, [][]trace.Event{events}))
		afterWork := slices.DeleteFunc(candidates, func(c strategy.Candidate) bool { return c.Faults[0].Until.Step != "work" })
		if len(afterWork) != want {
			t.Errorf("%s gives %q", steps, describe(afterWork))
		}
	}
}
