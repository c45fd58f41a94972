package report

import (
	"cmp"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/scenario"
)

func signature(t result.Trial) []string {
	var lines []string
	for _, finding := range t.Findings {
		lines = append(lines, finding.Judge+": "+result.Mask(finding.Message))
	}
	if len(t.Findings) == 0 {
		for _, reason := range t.Reasons {
			lines = append(lines, result.Mask(reason))
		}
	}
	return slices.Compact(lines)
}

// keyOf is the same for failures that have the same findings. One that has none goes by its reasons.
func keyOf(t result.Trial) string {
	if len(t.Findings) == 0 {
		return strings.Join(signature(t), "\n")
	}
	return strings.Join(result.IDs(t.Findings), " ")
}

// group returns the groups of failures: the new before the known, and then the largest first.
func group(trials []result.Trial) []result.Group {
	failed := map[string][]result.Trial{}
	total := 0
	for _, t := range trials {
		if t.Verdict == result.Fail {
			key := keyOf(t) + "\n" + t.Variables()
			failed[key] = append(failed[key], t)
			total++
		}
	}
	groups := []result.Group{}
	for _, key := range slices.Sorted(maps.Keys(failed)) {
		groups = append(groups, summarise(failed[key], trials, total))
	}
	slices.SortStableFunc(groups, func(a, b result.Group) int { return b.Failures - a.Failures })
	isKnown := func(g result.Group) bool { return g.Known }
	isNew := func(g result.Group) bool { return !g.Known }
	groups = append(slices.DeleteFunc(slices.Clone(groups), isKnown), slices.DeleteFunc(groups, isNew)...)
	return groups
}

func summarise(failures, all []result.Trial, totalFailures int) result.Group {
	byStart := func(a, b result.Trial) int { return a.Started.Compare(b.Started) }
	g := result.Group{
		IDs: result.IDs(failures[0].Findings), Signature: signature(failures[0]), Failures: len(failures), Share: float64(len(failures)) / float64(totalFailures),
		FirstSeen: slices.MinFunc(failures, byStart).Started, LastSeen: slices.MaxFunc(failures, byStart).Started, Smallest: smallest(failures),
	}
	g.Variables = failures[0].Variables()
	g.Known = failures[0].IsKnown()
	g.Replay = shellescape.QuoteCommand([]string{"tardy", "replay", g.Smallest})
	for _, t := range failures {
		if !slices.Contains(g.Scenarios, t.Scenario) {
			g.Scenarios = append(g.Scenarios, t.Scenario)
		}
	}
	// A trial without a verdict of its own says nothing of the rate.
	judged := slices.DeleteFunc(slices.Clone(all), func(t result.Trial) bool {
		return !slices.Contains(g.Scenarios, t.Scenario) || t.Variables() != g.Variables || t.Verdict != result.Pass && t.Verdict != result.Fail
	})
	g.Trials = len(judged)
	g.Rate = float64(len(failures)) / float64(len(judged))
	g.Low, g.High = wilson(g.Rate, float64(g.Trials))
	g.History = history(failures, judged, period(slices.MaxFunc(all, byStart).Started.Sub(slices.MinFunc(all, byStart).Started)))
	return g
}

// wilson returns the 95% score interval, which stays honest for few trials and for rates near 0 or 1.
func wilson(rate, trials float64) (low, high float64) {
	const z = 1.959964
	centre := rate + z*z/(2*trials)
	spread := z * math.Sqrt(rate*(1-rate)/trials+z*z/(4*trials*trials))
	// Rounding must not leave the rate itself outside, as it would at 0 and 1.
	low = min(rate, (centre-spread)/(1+z*z/trials))
	high = max(rate, (centre+spread)/(1+z*z/trials))
	return max(0, low), min(1, high)
}

// period picks the unit of a plot that spans that long.
func period(span time.Duration) time.Duration {
	const day = 24 * time.Hour
	for _, unit := range []time.Duration{time.Second, 10 * time.Second, time.Minute, 10 * time.Minute, time.Hour, day} {
		if span < 20*unit || unit == day && span < 120*day {
			return unit
		}
	}
	return 7 * day
}

func history(failures, judged []result.Trial, unit time.Duration) []result.Period {
	periods := map[time.Time]*result.Period{}
	for _, t := range judged {
		from := t.Started.UTC().Truncate(unit)
		periods[from] = cmp.Or(periods[from], &result.Period{From: from, To: from.Add(unit)})
		periods[from].Trials++
	}
	for _, t := range failures {
		periods[t.Started.UTC().Truncate(unit)].Failures++
	}
	var ordered []result.Period
	for _, from := range slices.SortedFunc(maps.Keys(periods), time.Time.Compare) {
		ordered = append(ordered, *periods[from])
	}
	return ordered
}

// smallest returns the folder of the failure with the fewest faults, then the shortest waits.
func smallest(failures []result.Trial) string {
	best := failures[0].Dir
	fewest := math.MaxInt
	shortest := time.Duration(0)
	for _, t := range failures {
		p, err := plan.Read(filepath.Join(t.Dir, plan.FileName), t.Seed)
		if err != nil {
			continue
		}
		var waits time.Duration
		for _, f := range p.Faults {
			waits += cmp.Or(f.Until, &scenario.Trigger{}).Then.Min
		}
		if cmp.Or(cmp.Compare(len(p.Faults), fewest), cmp.Compare(waits, shortest)) < 0 {
			best = t.Dir
			fewest = len(p.Faults)
			shortest = waits
		}
	}
	return best
}
