package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
)

// absentShards names the shards that the others' headers say there should be.
func absentShards(runs []*foundRun) []string {
	type family struct {
		batch  string
		shards int
		seed   int64
	}
	counts := map[family]map[int]int{}
	first := map[family]*foundRun{}
	var families []family
	note := func(f family, shard int, r *foundRun) {
		if counts[f] == nil {
			counts[f] = map[int]int{}
			first[f] = r
			families = append(families, f)
		}
		counts[f][shard]++
	}
	for _, r := range runs {
		var shard, shards int
		_, err := fmt.Sscanf(r.Shard, "%d/%d", &shard, &shards)
		if err == nil && r.whole {
			note(family{r.Batch, shards, r.Seed}, shard, r)
		}
	}
	// Shards that each picked a seed of their own stand alone, and can complete only each other.
	for _, f := range slices.Clone(families) {
		pooled := (family{f.batch, f.shards, math.MinInt64})
		if len(counts[f]) == 1 && f.shards > 1 {
			for shard := range counts[f] {
				note(pooled, shard, first[f])
			}
			delete(counts, f)
		}
	}
	var absent []string
	for _, f := range families {
		// A shard that was run again with the same seed does not call for the others to be.
		most := slices.Max(append(slices.Collect(maps.Values(counts[f])), 0))
		if f.seed != math.MinInt64 {
			most = min(most, 1)
		}
		for shard := 1; shard <= min(f.shards, maxShardsNamed); shard++ {
			if counts[f][shard] < most {
				absent = append(absent, fmt.Sprintf("shard %d/%d is missing, of the run that %s belongs to", shard, f.shards, first[f].dir))
			}
		}
	}
	return absent
}

const maxShardsNamed = 10_000

// mergeExplorations adds up the explorations among the runs, or is nil if there are none.
func mergeExplorations(runs []*foundRun) *result.Exploration {
	var all *result.Exploration
	tried := map[string]bool{}
	for _, r := range runs {
		e := r.exploration
		if e == nil {
			continue
		}
		all = cmp.Or(all, &result.Exploration{Dependencies: []string{}, Coverage: []result.Coverage{}, Flaws: []result.Flaw{}, Untried: []string{}})
		all.Dependencies = append(all.Dependencies, e.Dependencies...)
		all.Notes = append(all.Notes, e.Notes...)
		all.Untried = append(append(all.Untried, e.Untried...), e.Elsewhere...)
		all.Unconfirmed = append(all.Unconfirmed, e.Unconfirmed...)
		all.Doubts = append(all.Doubts, e.Doubts...)
		all.LeftOut = append(all.LeftOut, e.LeftOut...)
		for _, warning := range e.Warnings {
			all.Warn(warning.Finding, warning.Plans...)
		}
		all.Plans = mergePlans(all.Plans, e.Plans)
		for _, t := range r.trials {
			tried[t.Faults] = true
		}
		all.Flaws = mergeFlaws(all.Flaws, r.flaws)
		for _, line := range e.Coverage {
			i := slices.IndexFunc(all.Coverage, func(sum result.Coverage) bool { return sum.Kind == line.Kind })
			if i < 0 {
				all.Coverage = append(all.Coverage, line)
			} else {
				sum := &all.Coverage[i]
				sum.Planned += line.Planned
				sum.Passed += line.Passed
				sum.Excused += line.Excused
				sum.Failed += line.Failed
				sum.Inconclusive += line.Inconclusive
			}
		}
	}
	if all != nil {
		slices.Sort(all.Dependencies)
		slices.Sort(all.Untried)
		slices.Sort(all.LeftOut)
		all.LeftOut = slices.Compact(all.LeftOut)
		all.Flaws = result.Together(all.Flaws)
		all.Dependencies = slices.Compact(all.Dependencies)
		all.Untried = slices.DeleteFunc(slices.Compact(all.Untried), func(plan string) bool { return tried[plan] })
	}
	return all
}

// mergePlans lists each plan once, with what last came of it.
func mergePlans(all, later []result.PlanOutcome) []result.PlanOutcome {
	for _, added := range later {
		i := slices.IndexFunc(all, func(listed result.PlanOutcome) bool { return listed.Faults == added.Faults })
		if i < 0 {
			all = append(all, added)
		} else if added.Outcome != result.Untried {
			all[i] = added
		}
	}
	return all
}

// mergeFlaws keeps, of the nights that found the same flaw, the last.
func mergeFlaws(all, more []result.Flaw) []result.Flaw {
	for _, added := range more {
		i := slices.IndexFunc(all, func(listed result.Flaw) bool {
			return listed.Trial.Dir == added.Trial.Dir || len(added.IDs) > 0 && slices.Equal(listed.IDs, added.IDs) && sameFamilies(listed.Trial, added.Trial)
		})
		if i < 0 {
			all = append(all, added)
		} else if added.Trial.Started.After(all[i].Trial.Started) {
			all[i] = added
		}
	}
	return all
}

// sameFamilies is true of a trial that was saved without its weaknesses.
func sameFamilies(a, b result.Trial) bool {
	return a.Under == nil || b.Under == nil || slices.Equal(plan.Families(a.Under), plan.Families(b.Under))
}
