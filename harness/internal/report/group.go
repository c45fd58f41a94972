package report

import (
	"cmp"
	"fmt"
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

func signature(findings []result.Finding, reasons []string) []string {
	var lines []string
	for _, finding := range result.Condensed(findings) {
		lines = append(lines, finding.Judge+": "+result.Mask(finding.Message))
	}
	if len(findings) == 0 {
		for _, reason := range reasons {
			lines = append(lines, result.Mask(reason))
		}
	}
	return slices.Compact(lines)
}

// keysOf returns what a failure may have in common with others: each finding that makes it fail, or else its reasons.
func keysOf(t result.Trial) []string {
	var keys []string
	isKnown := t.IsKnown()
	setting := fmt.Sprintln("", isKnown, t.Variables())
	for _, id := range result.IDs(slices.DeleteFunc(slices.Clone(t.Findings), func(f result.Finding) bool { return f.KnownFrom != "" && !isKnown })) {
		keys = append(keys, id+setting)
	}
	if len(keys) == 0 {
		return []string{strings.Join(signature(nil, t.Reasons), "\n") + setting}
	}
	return keys
}

// group returns the groups of failures: the new before the known, and then the largest first. One flaw shows with a few
// findings more or less from night to night, so a failure goes by the one of its findings that the most failures have.
func group(trials []result.Trial) []result.Group {
	failures := slices.DeleteFunc(slices.Clone(trials), func(t result.Trial) bool { return t.Verdict != result.Fail })
	keys := make([][]string, len(failures))
	counts := map[string]int{}
	for i, t := range failures {
		keys[i] = keysOf(t)
		for _, key := range keys[i] {
			counts[key]++
		}
	}
	failed := map[string][]result.Trial{}
	for i, t := range failures {
		key := slices.MaxFunc(keys[i], func(a, b string) int { return counts[a] - counts[b] })
		failed[key] = append(failed[key], t)
	}
	groups := []result.Group{}
	for _, key := range slices.Sorted(maps.Keys(failed)) {
		groups = append(groups, summarise(failed[key], trials, len(failures)))
	}
	slices.SortStableFunc(groups, func(a, b result.Group) int { return b.Failures - a.Failures })
	isKnown := func(g result.Group) bool { return g.Known }
	isNew := func(g result.Group) bool { return !g.Known }
	groups = append(slices.DeleteFunc(slices.Clone(groups), isKnown), slices.DeleteFunc(groups, isNew)...)
	return groups
}

func summarise(failures, all []result.Trial, totalFailures int) result.Group {
	byStart := func(a, b result.Trial) int { return a.Started.Compare(b.Started) }
	findings := distinctFindings(failures)
	g := result.Group{
		IDs: result.IDs(findings), Signature: signature(findings, failures[0].Reasons), Failures: len(failures), Share: float64(len(failures)) / float64(totalFailures),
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

func distinctFindings(trials []result.Trial) []result.Finding {
	var all []result.Finding
	seen := map[string]bool{}
	for _, t := range trials {
		for _, finding := range t.Findings {
			if !seen[finding.ID] {
				all = append(all, finding)
			}
			seen[finding.ID] = true
		}
	}
	return all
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
