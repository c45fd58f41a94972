package strategy

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/explore/learn"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// A brief fault outlasts a few quick retries, and a long one the usual handful of slow ones.
const (
	brief = time.Second
	long  = 8 * time.Second
	// longestRecovery is what a program gets after a fault of minutes, which only the skipping clock has time for.
	longestRecovery = plan.OnlySlow
)

// unrelatedAPI stands for any aggregated API that a cluster may have, and is the commonest.
const unrelatedAPI = "metrics.k8s.io/v1beta1"

// The endings of the coverage's kinds, by how long the fault lasts.
const (
	temporary = ", for a while"
	prolonged = ", for long"
	permanent = ", for good"
)

type chooser struct {
	learn.Profile
	plan  *plan.Plan
	kinds Kinds
	// affordable is the longest that one plan may keep a fault on, or wait for a program to notice one.
	affordable time.Duration
}

// strategies each return the candidates of some kinds of fault.
var strategies = []func(chooser) []Candidate{
	lateObjects, lateWorkloads, killedWorkloads, unservedAPIs, webhooksDown, unreadyPods, rotations, failedWrites, staleWatches, brokenKubeconfigs,
	lateInputs, refusedWrites, incompleteObjects, readCertificates, lateOperators, leaders, outages, serverRestarts, silences, newTokens, newCA,
	unreachableServices, dnsFailures, hangingWebhooks, failedReads, heldWrites, slowDeletions, rewinds, evictions, staleMounts,
}

// Single returns every plan with one fault that could matter, the likeliest first.
func Single(base *plan.Plan, profile learn.Profile, kinds ...string) []Candidate {
	c := chooser{Profile: profile, plan: base, kinds: kinds, affordable: time.Minute}
	if base.Affords(time.Hour) {
		c.affordable = time.Hour
	}
	// Where a few writes stand for all, those should be of the sample.
	c.Writes = slices.Concat(
		slices.DeleteFunc(slices.Clone(c.Writes), func(write scenario.Request) bool { return !c.IsInSample(write) }),
		slices.DeleteFunc(slices.Clone(c.Writes), c.IsInSample))
	var all []Candidate
	for _, choose := range strategies {
		all = append(all, choose(c)...)
	}
	for i := range all {
		all[i].InSample = slices.ContainsFunc(c.Sample, all[i].IsIn)
		for _, id := range slices.SortedFunc(maps.Keys(c.Users), object.ID.Compare) {
			if plan.ProgramOf(all[i].Faults[0]) == "" && all[i].IsIn(id) {
				all[i].Users = append(all[i].Users, c.Users[id]...)
			}
		}
	}
	return ordered(all, kinds)
}

// ordered returns those of the candidates whose faults are wanted, the likeliest first.
func ordered(all []Candidate, kinds Kinds) []Candidate {
	all = slices.DeleteFunc(all, func(c Candidate) bool { return len(kinds) > 0 && !slices.Contains(kinds, c.Faults[0].Kind()) })
	slices.SortStableFunc(all, func(a, b Candidate) int { return cmp.Compare(a.Wave, b.Wave) })
	markAmbiguous(all)
	return all
}

func exactly(d time.Duration) scenario.Span { return scenario.Span{Min: d, Max: d} }

// patience is how long a fault waits to be missed: ample time for what a clean run does.
func (c chooser) patience() time.Duration {
	return max(10*time.Second, (3 * c.Took).Round(time.Second))
}

// ending returns a candidate whose fault ends that long after it is first missed.
func (c chooser) ending(kind string, wave Wave, f scenario.Fault, length time.Duration) Candidate {
	f.Until = &scenario.Trigger{Missed: scenario.Count{Min: 1, Max: 1}, Then: exactly(length), AtMost: exactly(c.patience())}
	return Candidate{Kind: kind, Wave: wave, Faults: []scenario.Fault{f}}
}

// lasting returns a candidate whose fault never ends.
func (c chooser) lasting(kind string, f scenario.Fault, neededByChecks bool) Candidate {
	f.Until = &scenario.Trigger{Never: true}
	return Candidate{
		Kind: kind + permanent, Wave: waveLasting, Faults: []scenario.Fault{f}, NeededByChecks: neededByChecks,
		ReadyWithin: (3*c.ReadyAfter + 3*time.Second).Round(time.Second), StepLimit: c.patience() / 2,
	}
}

// everyLength returns the candidates for something whose absence a program can be expected to explain.
func (c chooser) everyLength(kind string, wave Wave, f scenario.Fault, neededByChecks bool) []Candidate {
	all := []Candidate{c.ending(kind+temporary, wave, f, brief), c.lasting(kind, f, neededByChecks), c.ending(kind+temporary, waveLong, f, long)}
	all[0].Length, all[1].Length, all[2].Length = Brief, ForGood, AWhile
	for i, length := range []time.Duration{10 * time.Minute, time.Hour} {
		if length > c.affordable {
			break
		}
		candidate := c.ending(kind+prolonged, waveMinutes+Wave(i), f, length)
		candidate.Length = Minutes + Length(i)
		candidate.Stretch = length + longestRecovery
		candidate.DefaultRecovery = true
		candidate.BackOff = longestRecovery // a program that exits for an hour is restarted a dozen times, and not thousands
		all = append(all, candidate)
	}
	return all
}

func lateObjects(c chooser) []Candidate {
	const kind = "late object"
	var all []Candidate
	for _, u := range c.Objects {
		wave := waveListed
		if u.ByName && !u.GatesStart {
			wave = waveNamed
		}
		if wave == waveNamed && u.ID.Resource == object.Namespaces.Key() {
			wave = waveWhole // each stands for all that is in it
		}
		f := scenario.Fault{Late: &scenario.Target{Object: u.ID.Spelled()}}
		if u.Work || u.GatesStart || u.BoundBy.IsOne() {
			only := c.ending(kind+temporary, wave, f, brief)
			if u.BoundBy.IsOne() {
				only.SameAs = c.ending(kind, wave, scenario.Fault{Late: &scenario.Target{Object: u.BoundBy.Spelled()}}, brief).String()
			}
			all = append(all, only)
			continue
		}
		isSource := slices.ContainsFunc(c.Sources, func(id object.ID) bool { return u.ID == id || u.ID == object.Namespaces.ID("", id.Namespace) })
		all = append(all, c.everyLength(kind, wave, f, isSource)...)
	}
	return all
}

func unservedAPIs(c chooser) []Candidate {
	const kind = "unserved API"
	var all []Candidate
	for _, api := range c.APIs {
		all = append(all, c.everyLength(kind, waveWhole, scenario.Fault{Unserved: api}, false)...)
	}
	for _, crd := range c.CRDs {
		isSource := slices.ContainsFunc(c.Sources, func(id object.ID) bool { return id.Resource == crd })
		for _, candidate := range c.everyLength(kind, waveListed, scenario.Fault{Unserved: "crd/" + crd}, isSource) {
			candidate.Idle = !slices.Contains(c.CRDsInUse, crd)
			all = append(all, candidate)
		}
	}
	if !c.Discovers || slices.Contains(c.APIs, unrelatedAPI) {
		return all
	}
	unrelated := scenario.Fault{Unserved: unrelatedAPI}
	all = append(all, c.ending(kind+temporary, waveWrites, unrelated, brief))
	// Only such a check says that anything must get done while an API is unavailable.
	if slices.ContainsFunc(c.plan.Expect, func(e scenario.Expectation) bool { return e.DespiteFaults }) {
		all = append(all, c.lasting(kind, unrelated, false))
	}
	return all
}

// down begins at the operator's first call. From the start it would only hold up the steps, and be over before any work.
func (c chooser) down(webhook string) scenario.Fault {
	f := scenario.Fault{WebhookDown: webhook}
	for _, call := range c.FirstCalls {
		if call.Webhook == webhook {
			f.From = &scenario.Trigger{Request: &call.Write}
		}
	}
	return f
}

func webhooksDown(c chooser) []Candidate {
	var all []Candidate
	for _, webhook := range c.Webhooks {
		all = append(all, c.everyLength("webhook down", waveListed, c.down(webhook), false)...)
	}
	return all
}

func unreadyPods(c chooser) []Candidate {
	if !*c.plan.Cluster.Kubelet {
		return nil
	}
	var all []Candidate
	for _, namespace := range c.PodsIn {
		f := scenario.Fault{Unready: &scenario.Target{Objects: object.Pods.ID(namespace, "").Spelled()}}
		all = append(all, c.ending("unready pods"+temporary, waveWrites, f, brief))
		// Two minutes outlast the waits that programs commonly give a pod, and stay within a Deployment's progress deadline.
		length := 2 * time.Minute
		if length > c.affordable {
			length = long
		}
		candidate := c.ending("unready pods"+prolonged, waveLong, f, length)
		candidate.Stretch, candidate.DefaultRecovery = 2*length, true
		all = append(all, candidate)
	}
	return all
}

// refusalOf returns the commonest way for the write to fail.
func refusalOf(write scenario.Request) int {
	if write.Verb == "update" {
		return http.StatusConflict
	}
	return http.StatusInternalServerError
}

func failedWrites(c chooser) []Candidate {
	var all []Candidate
	for _, write := range c.Writes {
		kill := scenario.Fault{Kill: write.Program, From: &scenario.Trigger{Response: &write}}
		all = append(all,
			Candidate{Kind: "rejected write", Wave: waveWrites, Faults: []scenario.Fault{{Reject: &write, Code: refusalOf(write)}}},
			// The default allows for a killed leader's lease.
			Candidate{Kind: "kill after a write", Wave: waveWrites, Faults: []scenario.Fault{kill}, DefaultRecovery: true},
			Candidate{Kind: "lost reply", Wave: waveRare, Faults: []scenario.Fault{{Lose: &write}}})
	}
	return all
}

// staleWatches leaves out those that got no event, under which the fault cannot fire.
func staleWatches(c chooser) []Candidate {
	const kind, wave = "stale watch", waveRare
	var all []Candidate
	for _, lively := range c.Lively {
		watch := lively.Watch
		all = append(all, c.ending(kind, wave, scenario.Fault{Stale: &watch}, 2*brief))
		// That one is over before the sample comes, if the watch gets events sooner.
		first := slices.IndexFunc(c.Writes, func(write scenario.Request) bool { return write.Program == watch.Program && c.IsInSample(write) })
		if first >= 0 && lively.IsEarly && c.IsInSample(scenario.Request{Resource: watch.Resource}) {
			all = append(all, c.ending(kind, wave, scenario.Fault{Stale: &watch, From: &scenario.Trigger{Request: &c.Writes[first]}}, 2*brief))
		}
		if !c.isWorkload(watch.Program) && !c.plan.Roles().IsOperator(watch.Program) {
			continue
		}
		// Just before each later step too, since one from the start has caught up by then.
		for i := 1; i < min(len(c.plan.Steps), learn.MaxAlike, lively.StepsDone+1); i++ {
			later := scenario.Fault{Stale: &watch, From: &scenario.Trigger{Step: c.plan.Steps[i-1].Name}}
			all = append(all, c.ending(kind, wave, later, 2*brief))
		}
	}
	return all
}

// brokenKubeconfigs are for the gates that the scenario holds to failing, which no gate can be held to otherwise.
func brokenKubeconfigs(c chooser) []Candidate {
	var all []Candidate
	for _, step := range c.plan.Steps {
		if step.Outcome != scenario.Fails {
			continue
		}
		for _, broken := range []string{"missing", "malformed-ca", "wrong-ca", "unauthorized"} {
			f := scenario.Fault{Kubeconfig: &scenario.Kubeconfig{Program: step.Name, Broken: broken}}
			all = append(all, Candidate{Kind: "broken kubeconfig", Wave: waveNamed, Faults: []scenario.Fault{f}, MustFail: step.Name})
		}
	}
	return all
}
