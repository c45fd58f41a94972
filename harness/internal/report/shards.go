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
		pooled := family{f.batch, f.shards, ownSeeds}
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
		if f.seed != ownSeeds {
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

const (
	maxShardsNamed = 10_000
	// ownSeeds stands for the seed of the shards that each picked one of their own.
	ownSeeds = math.MinInt64
)

// mergeExplorations adds up the explorations among the runs, or is nil if there are none.
func mergeExplorations(runs []*foundRun) *result.Exploration {
	var all *result.Exploration
	tried := map[string]bool{}
	for _, r := range runs {
		e := r.exploration
		if e == nil {
			continue
		}
		all = cmp.Or(all, &result.Exploration{Dependencies: []string{}, Coverage: []result.Coverage{}, Flaws: []result.Flaw{}, Untried: []string{}, Unreached: slices.Clone(e.Unreached)})
		all.Unreached = slices.DeleteFunc(all.Unreached, func(life string) bool { return !slices.Contains(e.Unreached, life) })
		if all.Like == nil || len(all.Like.Matches) == 0 {
			all.Like = cmp.Or(e.Like, all.Like)
		}
		all.Dependencies = append(all.Dependencies, e.Dependencies...)
		all.Notes = distinct(append(all.Notes, e.Notes...))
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
		for _, p := range e.Plans {
			tried[p.Faults] = tried[p.Faults] || p.Outcome != result.Untried
		}
		all.Pools += e.Pools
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
				sum.Screened += line.Screened
				sum.Same += line.Same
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

// mergePlans lists each plan once, with what last came of it. A later night that passes takes no failure back.
func mergePlans(all, later []result.PlanOutcome) []result.PlanOutcome {
	places := map[string]int{}
	for i, listed := range all {
		places[listed.Faults] = i
	}
	for _, added := range later {
		i, isListed := places[added.Faults]
		if !isListed {
			all = append(all, added)
		} else if added.Outcome != result.Untried && (all[i].Outcome != "failed" || added.Outcome == "failed") {
			all[i] = added
		}
	}
	return all
}

// mergeFlaws adds a run's flaws. Of the nights that found the same one, it keeps that with the most findings, and then the last.
func mergeFlaws(all, more []result.Flaw) []result.Flaw {
	earlier := len(all)
	for _, added := range more {
		i := slices.IndexFunc(all, func(listed result.Flaw) bool {
			return listed.Trial.Dir == added.Trial.Dir || covers(listed, added) && covers(added, listed)
		})
		if i < 0 {
			i = slices.IndexFunc(all[:earlier], func(listed result.Flaw) bool { return covers(listed, added) || covers(added, listed) })
		}
		if i < 0 {
			all = append(all, added)
			continue
		}
		plans := distinct(slices.Concat(all[i].Plans, added.Plans))
		if cmp.Or(len(added.IDs)-len(all[i].IDs), added.Trial.Started.Compare(all[i].Trial.Started)) > 0 {
			all[i] = added
		}
		all[i].Plans = plans
	}
	return all
}

// covers reports whether a flaw has all the findings of another, under the same families of fault.
func covers(wide, narrow result.Flaw) bool {
	isOwn := func(id string) bool { return !slices.Contains(wide.IDs, id) }
	return len(narrow.IDs) > 0 && !slices.ContainsFunc(narrow.IDs, isOwn) && sameFamilies(wide.Trial, narrow.Trial)
}

// distinct keeps the first of each text, in order.
func distinct(texts []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(texts, func(text string) bool {
		wasSeen := seen[text]
		seen[text] = true
		return wasSeen
	})
}

// sameFamilies reports whether two trials had the same families of fault. One that was saved without its weaknesses matches any.
func sameFamilies(a, b result.Trial) bool {
	return a.Under == nil || b.Under == nil || slices.Equal(plan.Families(a.Under), plan.Families(b.Under))
}
