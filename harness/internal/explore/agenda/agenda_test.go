package agenda_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/explore/agenda"
	"github.com/tardy/tardy/harness/internal/explore/learn"
	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/scenario"
)

var operator = agenda.Programs{Operators: []string{"op"}}

func plans(t *testing.T, profile learn.Profile, kinds ...string) []strategy.Candidate {
	profile.Callers = []string{"op"}
	return strategy.Order(strategy.Single(plantest.Draw(t, "clock: skip\noperators: [{name: op, run: x}]", nil), profile, kinds...))
}

func writes(count int) (profile learn.Profile) {
	for i := range count {
		profile.Writes = append(profile.Writes, scenario.Request{Program: "op", Verb: "create", Resource: "pods", Namespace: "shop", Name: fmt.Sprint("p", i)})
	}
	return profile
}

// world says how the programs take each plan, by its description.
type world struct {
	failing, unfired []string
	// objects are those that a failure is about.
	objects []string
	// masked holds, for a plan, another that masks it.
	masked   map[string]string
	evidence func(plan string) agenda.Evidence
}

// outcome is what came of working through an agenda.
type outcome struct {
	alone  []string
	pools  int
	covers map[string]agenda.Cover
}

func (w world) cover(programs agenda.Programs, first, rest []strategy.Candidate) outcome {
	o := outcome{covers: map[string]agenda.Cover{}}
	a := agenda.New(first, rest, programs, func(c strategy.Candidate, cover agenda.Cover) { o.covers[c.String()] = cover })
	for a.HasNext() {
		members := a.Next()
		readings := make([]agenda.Reading, len(members))
		verdict := agenda.Passed
		for i, c := range members {
			rival := slices.IndexFunc(members, func(other strategy.Candidate) bool { return other.String() == w.masked[c.String()] })
			if !slices.Contains(w.unfired, c.String()) {
				readings[i] = agenda.Reading{FirstHit: int64(i + 1), Recovered: true, Evidence: agenda.Evidence{Manner: "alike", Waits: true}}
			}
			if w.evidence != nil {
				readings[i].Evidence = w.evidence(c.String())
			}
			if rival >= 0 {
				readings[i].Rivals = []int{rival}
			} else if slices.Contains(w.failing, c.String()) {
				verdict = agenda.Failed
			}
		}
		switch {
		case len(members) == 1:
			o.alone = append(o.alone, members[0].String())
			a.Tried(members[0], verdict, readings[0].Evidence)
		case verdict == agenda.Failed:
			o.pools++
			a.Failed(members, readings, w.objects)
		default:
			o.pools++
			a.Passed(members, readings, "pool")
		}
	}
	return o
}

func TestOnePoolScreensAnOperatorsFaultsAndNoneAGates(t *testing.T) {
	all := plans(t, writes(10), "lose")
	o := world{}.cover(operator, all[:1], all[1:])
	if o.pools != 1 || len(o.covers) != 9 || !slices.Equal(o.alone, []string{all[0].String()}) {
		t.Errorf("of an operator: %+v", o)
	}
	o = world{}.cover(agenda.Programs{Operators: []string{"another"}}, nil, all)
	if o.pools != 0 || len(o.alone) != 10 {
		t.Errorf("of a gate: %+v", o)
	}
}

func TestTheWritesThatAFailureIsAboutAreTriedFirst(t *testing.T) {
	const culprit = "kill after create pods/shop/p6 by op"
	all := slices.DeleteFunc(plans(t, writes(10), "kill"), func(c strategy.Candidate) bool { return c.Kind != "kill after a write" })
	o := world{failing: []string{culprit}, objects: []string{"pods/shop/p7"}}.cover(operator, nil, all)
	if o.pools != 2 || !slices.Equal(o.alone, []string{culprit, "kill after create pods/shop/p7 by op"}) {
		t.Errorf("got %+v", o)
	}
}

func TestNoFailingMaskedOrUnfiredFaultIsScreened(t *testing.T) {
	all := plans(t, writes(20), "lose", "reject", "kill")
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func() string { return all[random.IntN(len(all))].String() }
		w := world{failing: []string{pick(), pick(), pick()}, masked: map[string]string{}}
		w.unfired = slices.DeleteFunc([]string{pick(), pick()}, func(plan string) bool { return slices.Contains(w.failing, plan) })
		for _, plan := range append(w.failing[:2:2], pick(), pick()) {
			w.masked[plan] = pick()
			if w.masked[plan] == plan {
				delete(w.masked, plan)
			}
		}
		o := w.cover(operator, nil, all)
		for _, plan := range slices.Concat(w.failing, w.unfired) {
			if !slices.Contains(o.alone, plan) {
				t.Fatalf("seed %d: %s had no trial of its own: %+v", seed, plan, o)
			}
		}
		if len(o.alone)+len(o.covers) != len(all) || len(o.alone)+o.pools >= len(all) {
			t.Fatalf("seed %d: %d plans took %d trials alone and %d pools, which screened %d", seed, len(all), len(o.alone), o.pools, len(o.covers))
		}
	}
}

func TestWhichLengthsAreLeftOut(t *testing.T) {
	var profile learn.Profile
	for _, name := range []string{"a", "b"} {
		profile.Objects = append(profile.Objects, &learn.Use{ID: object.Secrets.ID("shop", name), ByName: true})
	}
	all := plans(t, profile, "late")
	always := func(e agenda.Evidence) func(string) agenda.Evidence { return func(string) agenda.Evidence { return e } }
	own := func(plan string) agenda.Evidence {
		return agenda.Evidence{Manner: strings.Fields(plan)[1], Waits: true, Steady: true}
	}
	for name, c := range map[string]struct {
		world world
		want  string
	}{
		"the pauses may grow":      {world{}, "a 10m0s, a 1h0m0s, a 1s, a 8s, a good, b 1s"},
		"they are steady":          {world{evidence: always(agenda.Evidence{Manner: "alike", Waits: true, Steady: true})}, "a 10m0s, a 1s, a 8s, a good, b 1s"},
		"the program exits":        {world{evidence: always(agenda.Evidence{Manner: "alike"})}, "a 1s, a 8s, a good, b 1s"},
		"the faults never fire":    {world{evidence: always(agenda.Evidence{})}, "a 1s, b 1s"},
		"each is met in a way":     {world{evidence: own}, "a 10m0s, a 1s, a 8s, a good, b 10m0s, b 1s, b 8s, b good"},
		"the first of two fails":   {world{failing: []string{"late secrets/shop/a for 8s"}}, "a 1s, a 8s, a good, b 10m0s, b 1h0m0s, b 1s, b 8s"},
		"it fails when it's brief": {world{failing: []string{"late secrets/shop/a for 1s"}, evidence: own}, "a 1s, a good, b 10m0s, b 1s, b 8s, b good"},
	} {
		o := c.world.cover(operator, nil, all)
		got := strings.NewReplacer("late secrets/shop/", "", " for", "").Replace(strings.Join(slices.Sorted(slices.Values(o.alone)), ", "))
		if got != c.want || len(o.alone)+len(o.covers) != len(all) {
			t.Errorf("%s: tried %s, and left out %v", name, got, o.covers)
		}
		for plan, cover := range o.covers {
			if !slices.Contains(o.alone, cover.SameAs) {
				t.Errorf("%s: %s is the same as %q, which was not tried", name, plan, cover.SameAs)
			}
		}
	}
}

func TestALifeIsLeftOutOnlyForOneWithTheSameWork(t *testing.T) {
	earlier := plans(t, writes(3), "lose")
	renamed, other := writes(3), writes(3)
	renamed.Writes[0].Name, other.Writes[0].Verb = "q", "delete"
	for want, profile := range map[int]learn.Profile{0: renamed, 3: other, 2: writes(2)} {
		a := agenda.New(nil, plans(t, profile, "lose"), operator, func(strategy.Candidate, agenda.Cover) {})
		if a.LeaveOutIfLike(earlier) != (want == 0) || a.Left() != want {
			t.Errorf("%d are left of %v", a.Left(), profile.Writes)
		}
	}
}
