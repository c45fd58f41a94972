package strategy

import (
	"slices"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/explore/learn"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// InTest returns the plans for one test. Each fault is what a busy CI machine does now and then, and ends within seconds, since
// no test waits for ever. None touches what came before the test, which CI has waited for.
func InTest(base *plan.Plan, profile learn.Profile, test learn.Test, kinds ...string) []Candidate {
	c := chooser{Profile: profile, plan: base}
	c.Took = test.Took
	var all []Candidate
	for _, reaction := range test.Reactions {
		all = append(all, c.aroundReaction(reaction)...)
	}
	for _, lag := range test.Lags {
		all = append(all, c.ending("stale watch", waveListed, scenario.Fault{Stale: &lag.Watch, From: &scenario.Trigger{Request: &lag.From}}, long))
	}
	for _, pod := range test.Pods {
		target := &scenario.Target{Object: pod.Spelled()}
		all = append(all, c.ending("unready pods"+temporary, waveNamed, scenario.Fault{Unready: target}, long),
			c.ending("slow image", waveWrites, scenario.Fault{Unready: target, At: faultkind.Pulling}, long))
	}
	for _, id := range test.Defaults {
		all = append(all, c.ending("late object"+temporary, waveNamed, scenario.Fault{Late: &scenario.Target{Object: id.Spelled()}}, long))
	}
	for _, crd := range test.CRDs {
		all = append(all, c.ending("unserved API"+temporary, waveNamed, scenario.Fault{Unserved: "crd/" + crd}, long))
	}
	begun := &scenario.Trigger{Request: &scenario.Request{Program: test.Program}}
	for _, webhook := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(test.Webhooks, profile.Webhooks)))) {
		all = append(all, c.ending("webhook down"+temporary, waveNamed, scenario.Fault{WebhookDown: webhook, From: begun}, brief))
	}
	for _, id := range profile.Deleted {
		all = append(all, c.slowDeletion(id, begun))
	}
	return ordered(all, kinds)
}

func (c chooser) aroundReaction(reaction learn.Reaction) []Candidate {
	from := &scenario.Trigger{Request: &reaction.To}
	write := reaction.Write
	write.Nth = scenario.Count{}
	held := scenario.Fault{Hold: &write, From: from}
	if write.Program == scenario.ControllerManager {
		return []Candidate{c.ending("slow controller", waveListed, held, long)}
	}
	all := []Candidate{
		c.ending("held write", waveWhole, held, long),
		interruption("rejected write", waveNamed, scenario.Fault{Reject: &write, Code: refusalOf(write), From: from}),
		interruption("lost reply", waveRare, scenario.Fault{Lose: &write, From: from}),
	}
	// How many there have been before a later one depends on how the operator's work happens to be batched.
	if reaction.Write.Nth.IsZero() {
		all = append(all, interruption("kill after a write", waveWrites, scenario.Fault{Kill: write.Program, From: &scenario.Trigger{Response: &write}}))
	}
	return all
}
