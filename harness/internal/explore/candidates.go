package explore

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// A brief fault outlasts a few quick retries, and a long one the usual handful of slow ones.
const (
	brief = time.Second
	long  = 8 * time.Second
)

// unrelatedAPI stands for any aggregated API that a cluster may have, and is the commonest.
const unrelatedAPI = "metrics.k8s.io/v1beta1"

// The waves in which plans are tried, those likeliest to find something first.
const (
	waveWhole = iota
	waveNamed
	waveListed
	waveWrites
	waveLasting
	waveRare
	waveLong
)

// candidate is a plan to try.
type candidate struct {
	// kind is its line in the coverage.
	kind   string
	wave   int
	faults []scenario.Fault
	// adjust, if set, changes more of the plan.
	adjust func(*plan.Plan)
}

func (c candidate) String() string { return Describe(c.faults) }

func (c candidate) plan(base *plan.Plan) *plan.Plan {
	return base.Derive(func(p *plan.Plan) {
		p.WithoutFaults()
		// An outcome is a promise about the scenario's own faults.
		for i := range p.Steps {
			p.Steps[i].Outcome = ""
		}
		if p.Judges == nil {
			p.Judges = map[string]bool{}
		}
		if _, decided := p.Judges["same-end"]; !decided {
			p.Judges["same-end"] = true
		}
		// The default knows about a killed leader's lease.
		if p.Faults = c.faults; slices.ContainsFunc(c.faults, func(f scenario.Fault) bool { return f.Kill != "" }) {
			p.RecoverWithin = 0
		}
		if c.adjust != nil {
			c.adjust(p)
		}
	})
}

func exactly(d time.Duration) scenario.Span { return scenario.Span{Min: d, Max: d} }

var once = scenario.Count{Min: 1, Max: 1}

// lasting returns the fault, ending that long after it is first missed, or with 0 never.
func (l *learned) lasting(f scenario.Fault, length time.Duration) []scenario.Fault {
	f.Until = &scenario.Trigger{Never: true}
	if length > 0 {
		f.Until = &scenario.Trigger{Missed: once, Then: exactly(length), AtMost: exactly(l.patience())}
	}
	return []scenario.Fault{f}
}

// patience is how long a fault waits to be missed: ample time for what a clean run does.
func (l *learned) patience() time.Duration {
	return max(10*time.Second, (3 * l.took).Round(time.Second))
}

func spelled(id object.ID) string {
	return strings.Join(slices.DeleteFunc([]string{id.Resource, id.Namespace, id.Name}, func(part string) bool { return part == "" }), "/")
}

// candidates returns every plan with one fault that could matter, in the order in which to try them.
func (l *learned) candidates() []candidate {
	var all []candidate
	// absent adds something that is away briefly, and if a program can be expected to explain it, for long and for good.
	absent := func(kind string, wave int, f scenario.Fault, explainable bool, source bool) {
		all = append(all, candidate{kind: kind + ", for a while", wave: wave, faults: l.lasting(f, brief)})
		if explainable {
			all = append(all,
				candidate{kind: kind + ", for good", wave: waveLasting, faults: l.lasting(f, 0), adjust: l.forGood(source)},
				candidate{kind: kind + ", for a while", wave: waveLong, faults: l.lasting(f, long)})
		}
	}
	for _, u := range l.objects {
		wave := waveListed
		if u.byName && !u.gatesStart {
			wave = waveNamed
		}
		if wave == waveNamed && u.id.Resource == object.Namespaces.Key() {
			wave = waveWhole // each stands for all that is in it
		}
		isSource := slices.ContainsFunc(l.sources, func(id object.ID) bool { return u.id == id || u.id == object.Namespaces.ID("", id.Namespace) })
		absent("late object", wave, scenario.Fault{Late: &scenario.Target{Object: spelled(u.id)}}, !u.work && !u.gatesStart, isSource)
	}
	for _, api := range l.apis {
		absent("unserved API", waveWhole, scenario.Fault{Unserved: api}, true, false)
	}
	for _, crd := range l.crds {
		isSource := slices.ContainsFunc(l.sources, func(id object.ID) bool { return id.Resource == crd })
		absent("unserved API", waveListed, scenario.Fault{Unserved: "crd/" + crd}, true, isSource)
	}
	if l.discovers && !slices.Contains(l.apis, unrelatedAPI) {
		all = append(all, candidate{kind: "unserved API, for a while", wave: waveWrites, faults: l.lasting(scenario.Fault{Unserved: unrelatedAPI}, brief)})
		// Only such a check says that anything must get done while an API is away.
		if slices.ContainsFunc(l.plan.Expect, func(e scenario.Expectation) bool { return e.DespiteFaults }) {
			all = append(all, candidate{kind: "unserved API, for good", wave: waveLasting, faults: l.lasting(scenario.Fault{Unserved: unrelatedAPI}, 0), adjust: l.forGood(false)})
		}
	}
	for _, webhook := range l.webhooks {
		absent("webhook down", waveListed, scenario.Fault{WebhookDown: webhook}, true, false)
	}
	for _, namespace := range l.podsIn {
		if pods := spelled(object.Pods.ID(namespace, "")); *l.plan.Cluster.Kubelet {
			absent("unready pods", waveWrites, scenario.Fault{Unready: &scenario.Target{Objects: pods}}, false, false)
		}
	}
	all = slices.Concat(all, l.rotations(), l.requestFaults(), l.kubeconfigs())
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(a.wave, b.wave) })
	return all
}

// forGood spares the wait for operators that will never be ready, and the checks that need the very thing that is away.
func (l *learned) forGood(source bool) func(*plan.Plan) {
	return func(p *plan.Plan) {
		for i, operator := range p.Operators {
			if operator.Ready != nil {
				p.Operators[i].ReadyWithin = (3*l.readyAfter + 3*time.Second).Round(time.Second)
			}
		}
		for i, step := range p.Steps {
			if !step.IsGate() {
				p.Steps[i].Timeout = min(step.Timeout, l.patience()/2)
			}
		}
		for i := 0; source && i < len(p.Expect); i++ {
			p.Expect[i].DespiteFaults = false
		}
	}
}

func (l *learned) rotations() []candidate {
	var all []candidate
	for _, secret := range l.certificates {
		servesIt := func(p *plan.Plan) {
			for _, operator := range p.Operators {
				for _, serve := range operator.Serves {
					if object.Secrets.In(serve.Secret) == object.Secrets.In(secret) {
						add(&p.Expect, scenario.Expectation{Check: scenario.Check{TLS: serve.Service, Secret: serve.Secret}})
					}
				}
			}
			p.RecoverWithin = 0 // servers commonly look at their files every 10 s
		}
		all = append(all, candidate{kind: "rotated certificate", wave: waveListed, faults: []scenario.Fault{{Rotate: secret}}, adjust: servesIt})
	}
	return all
}

func (l *learned) requestFaults() []candidate {
	var all []candidate
	one := func(kind string, wave int, f scenario.Fault) {
		all = append(all, candidate{kind: kind, wave: wave, faults: []scenario.Fault{f}})
	}
	for _, write := range l.writes {
		code := 500
		if write.Verb == "update" {
			code = 409
		}
		one("rejected write", waveWrites, scenario.Fault{Reject: &write, Code: code})
		one("kill after a write", waveWrites, scenario.Fault{Kill: write.Program, From: &scenario.Trigger{Response: &write}})
		one("lost reply", waveRare, scenario.Fault{Lose: &write})
	}
	for _, watch := range l.watches {
		all = append(all, candidate{kind: "stale watch", wave: waveRare, faults: l.lasting(scenario.Fault{Stale: &watch}, 2*brief)})
		// Just before each later step too, since one from the start has caught up by then.
		for i := 1; i < min(len(l.plan.Steps), maxAlike) && l.plan.IsOperator(watch.Program); i++ {
			later := scenario.Fault{Stale: &watch, From: &scenario.Trigger{Step: l.plan.Steps[i-1].Name}}
			all = append(all, candidate{kind: "stale watch", wave: waveRare, faults: l.lasting(later, 2*brief)})
		}
	}
	return all
}

// kubeconfigs are for the gates that the scenario holds to failing, which no gate can be held to otherwise.
func (l *learned) kubeconfigs() []candidate {
	var all []candidate
	for i, step := range l.plan.Steps {
		for _, broken := range []string{"missing", "malformed-ca", "wrong-ca", "unauthorized"} {
			if step.Outcome == scenario.Fails {
				all = append(all, candidate{
					kind: "broken kubeconfig", wave: waveNamed, faults: []scenario.Fault{{Kubeconfig: &scenario.Kubeconfig{Program: step.Name, Broken: broken}}},
					adjust: func(p *plan.Plan) { p.Steps[i].Outcome = scenario.Fails },
				})
			}
		}
	}
	return all
}
