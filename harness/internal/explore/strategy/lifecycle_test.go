package strategy_test

import (
	"slices"
	"testing"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/explore/learn"
	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

func TestAPlanIsMadeOnlyWhereItsFaultCanFire(t *testing.T) {
	maps, claims, web := object.ConfigMaps.ID("", ""), object.Claims.ID("", ""), object.Services.ID("shop", "web")
	claim := object.Claims.ID("shop", "data")
	ask := func(verb string, id object.ID, anyVersion bool) []trace.Event {
		return []trace.Event{
			{Type: trace.Request, Program: "op", Verb: verb, Object: id},
			{Type: trace.Response, Program: "op", Verb: verb, Object: id, Code: 200, AnyVersion: anyVersion},
		}
	}
	change := func(verb string, id object.ID) []trace.Event {
		return []trace.Event{{Type: trace.Change, Verb: verb, Object: id}}
	}
	write := slices.Concat(ask("update", ca, false), []trace.Event{{Type: trace.Commit, Program: "op", Verb: "update", Object: ca}}, change("update", ca))
	firstStep := []trace.Event{{Type: trace.StepEnd, Step: "first", Check: "steps[0]"}}
	use := func(verb string) []trace.Event {
		return append(change("create", web), trace.Event{Type: trace.Join, Program: "client", Role: plan.Gate}, trace.Event{Type: trace.Uses, Program: "client", Verb: verb, Object: web})
	}
	start := []trace.Event{{Type: trace.Start, Program: "op"}}
	mounted := []trace.Event{{Type: trace.Mount, Program: "op", Object: ca}}
	startIn := func(pod string) []trace.Event {
		return []trace.Event{{Type: trace.Join, Program: "web", Role: plan.Operator}, {Type: trace.Start, Program: "web", Pod: pod}}
	}
	lease := object.Leases.ID("shop", "leader")
	leads := []trace.Event{{Type: trace.Change, Object: lease, Holder: "a", Lease: time.Second}, {Type: trace.Commit, Program: "web", Verb: "update", Object: lease}}
	network := []string{"late", "unreachable", "dnsDown"}
	for name, c := range map[string]struct {
		kinds  []string
		events [][]trace.Event
		want   []string
	}{
		"a list of any version": {[]string{"rewind"}, [][]trace.Event{ask("list", maps, true), write, firstStep, change("delete", ca)},
			[]string{"rewind op to before update configmaps by op", "rewind op to after first"}},
		"a consistent list":       {[]string{"rewind"}, [][]trace.Event{ask("list", maps, false), write, firstStep, change("delete", ca)}, nil},
		"a list of what is still": {[]string{"rewind"}, [][]trace.Event{ask("list", claims, true), write, firstStep, change("delete", ca)}, nil},
		"a watched deletion": {[]string{"lingers"}, [][]trace.Event{change("create", claim), ask("watch", claims, false), change("delete", claim)},
			[]string{"lingers persistentvolumeclaims/shop/data for 8s"}},
		"an unseen deletion": {[]string{"lingers"}, [][]trace.Event{change("create", claim), ask("get", claim, false), change("delete", claim)}, nil},
		"a lookup": {network, [][]trace.Event{use(trace.UseName)}, []string{
			"late services/shop/web for 1s", "dnsDown client for 1s", "late services/shop/web for good", "late services/shop/web for 8s", "dnsDown client without an answer"}},
		"a connection": {network, [][]trace.Event{use(trace.UseAddress)}, []string{"unreachable shop/web for 1s", "unreachable shop/web for 8s"}},
		"watches": {[]string{"reject"}, [][]trace.Event{ask("watch", maps, false), ask("watch", claims, false), change("update", ca)},
			[]string{"reject watch configmaps by op with 429", "reject watch configmaps by op with 500"}},
		"a read":                            {[]string{"reject"}, [][]trace.Event{ask("get", ca, false)}, []string{"reject get configmaps by op with 500"}},
		"a mount that changes":              {[]string{"stale"}, [][]trace.Event{change("create", ca), start, mounted}, []string{"stale mount configmaps/shop/ca by op for 30s"}},
		"one that changes before the start": {[]string{"stale"}, [][]trace.Event{change("create", ca), mounted, start}, nil},
		"two replicas":                      {[]string{"pause"}, [][]trace.Event{startIn("a"), startIn("b"), leads}, []string{"pause web at update leases by web", "pause web after first (replica leader)", "pause web after step-2 (replica leader)"}},
		"one replica":                       {[]string{"pause"}, [][]trace.Event{startIn("a"), leads}, []string{"pause web at update leases by web"}},
		"a write":                           {[]string{"hold"}, [][]trace.Event{write}, []string{"hold update configmaps by op for 2s"}},
	} {
		p := plantest.Draw(t, "images: {x: host}\noperators: [{name: op, run: x}]\nsteps: [{name: first, wait: {after: 1s}}, {delete: configmaps/shop/ca}]", nil)
		events := slices.Concat(c.events...)
		for i := range events {
			events[i].Seq = int64(i + 1)
			if events[i].Type == trace.Commit {
				events[i].Request = events[i-2].Seq
			}
		}
		profile := learn.From(p, nil, [][]trace.Event{events})
		candidates := strategy.Single(p, profile, c.kinds...)
		if slices.Contains(c.kinds, "pause") {
			candidates = append(candidates, strategy.AtRest(p, profile, c.kinds...)...)
		}
		if !slices.Equal(describe(candidates), c.want) {
			t.Errorf("%s gives %q", name, describe(candidates))
		}
		for _, candidate := range candidates {
			err := candidate.Plan(p).Validate()
			if err != nil {
				t.Errorf("%s: %v", candidate, err)
			}
		}
	}
}
