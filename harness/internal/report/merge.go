package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/record/result"
)

type merger struct {
	runs    []*foundRun
	missing []string
}

// Options say what to merge.
type Options struct {
	Dirs []string
	// Out is the folder that the paths in the merge are relative to.
	Out     string
	Rejudge bool
	// Mark, if set, says which findings are known. The paths that it sees are ones that this process can open.
	Mark func(*result.Result)
}

// Merge reads every result under the folders.
func Merge(options Options) (*result.Result, error) {
	m := &merger{missing: []string{}}
	var problems []error
	for _, dir := range options.Dirs {
		problems = append(problems, m.search(dir))
	}
	err := errors.Join(problems...)
	if err != nil {
		return nil, err
	}
	if len(m.runs) == 0 {
		return nil, input.Errorf("there is no result of a run in %s", strings.Join(options.Dirs, ", "))
	}
	slices.SortStableFunc(m.runs, func(a, b *foundRun) int { return a.Started.Compare(b.Started) })
	merged := &result.Result{Format: result.Format, Trials: []result.Trial{}, Exploration: mergeExplorations(m.runs), Report: &result.Report{Runs: len(m.runs)}}
	batches := m.collect(merged)
	for i := 0; options.Rejudge && i < len(merged.Trials); i++ {
		m.rejudge(&merged.Trials[i])
	}
	// A known failure counts as fixed only if no seed shows it, in any shard of the run.
	for _, indexes := range batches {
		settleKnown(merged.Trials, indexes)
	}
	eachTrial(merged, replayWhereItIs)
	if options.Mark != nil {
		options.Mark(merged)
	}
	merged.Report.Groups = group(merged.Trials)
	merged.Report.Missing = append(slices.Clone(m.missing), absentShards(m.runs)...)
	makeRelative(merged, options.Out)
	return merged, nil
}

// collect adds the runs' trials to the merge, and returns the indexes of those that are of one batch and seed.
func (m *merger) collect(merged *result.Result) map[string][]int {
	batches := map[string][]int{}
	for _, r := range m.runs {
		key := fmt.Sprintln(cmp.Or(r.Batch, r.ID), r.Seed)
		for _, t := range r.trials {
			t.Run = r.ID
			batches[key] = append(batches[key], len(merged.Trials))
			merged.Trials = append(merged.Trials, t)
		}
		if !r.whole {
			r.planned = len(r.trials)
		} else if len(r.trials) < r.planned || !r.Finished && r.planned == 0 || !r.Finished && r.exploration != nil {
			m.missing = append(m.missing, fmt.Sprintf("%s was cut off after %s%s", r.describe(), result.Counted(len(r.trials), "trial"), of(r.planned, len(r.trials))))
		}
		merged.Planned += max(r.planned, len(r.trials))
		merged.Report.Sources = append(merged.Report.Sources, r.Run)
		merged.Known = mergeKnown(merged.Known, r.known)
	}
	return batches
}

// mergeKnown lists each once, as shown if any run showed it.
func mergeKnown(all, more []result.KnownFinding) []result.KnownFinding {
	for _, added := range more {
		i := slices.IndexFunc(all, func(listed result.KnownFinding) bool { return listed.ID == added.ID && listed.From == added.From })
		if i < 0 {
			all = append(all, added)
		} else if added.Shown {
			all[i] = added
		}
	}
	return all
}

func eachTrial(r *result.Result, visit func(*result.Trial)) {
	for i := range r.Trials {
		visit(&r.Trials[i])
	}
	for _, flaw := range r.Exploration.AllFlaws() {
		visit(&flaw.Trial)
	}
}

// replayWhereItIs corrects the command of a trial whose folder has been moved.
func replayWhereItIs(t *result.Trial) {
	flags, replays := t.ReplayFlags()
	if replays && t.Dir != "" {
		t.Again = shellescape.QuoteCommand([]string{"tardy", "replay", t.Dir}) + flags
	}
}

func makeRelative(r *result.Result, out string) {
	relative := func(path string) string { return result.Relative(out, path) }
	for i := range r.Trials {
		moveTrial(&r.Trials[i], relative)
	}
	moveExploration(r.Exploration, relative)
	for i, g := range r.Report.Groups {
		r.Report.Groups[i].Smallest = relative(g.Smallest)
	}
	for i, listed := range r.Known {
		r.Known[i].Dir = relative(listed.Dir)
	}
}

func of(planned, done int) string {
	if planned <= done {
		return ""
	}
	return fmt.Sprint(" of ", planned)
}

func (m *merger) rejudge(t *result.Trial) {
	if t.Verdict == result.Error || t.Verdict == result.Inconclusive && !t.Counts() {
		return
	}
	done, err := judge.Open(t.Dir)
	if err != nil {
		t.Verdict = result.Inconclusive
		t.Findings = []result.Finding{}
		t.Reasons = []string{"it cannot be judged again: " + err.Error()}
		m.missing = append(m.missing, err.Error())
		return
	}
	// What explore could not confirm stays so.
	done.Findings = slices.DeleteFunc(done.Findings, func(f result.Finding) bool { return f.IsUnconfirmedBy(t.Reasons) })
	if done.Verdict == result.Fail && len(done.Findings) == 0 && t.Faults != "" {
		done.Verdict = result.Inconclusive
		done.Reasons = t.Reasons
	}
	if done.Verdict != t.Verdict && !done.AwaitsOthers() {
		done.Notes = append(done.Notes, "its saved verdict was "+string(t.Verdict))
	}
	for _, stored := range t.Findings {
		for i := range done.Findings {
			if done.Findings[i].Has(stored.ID) {
				done.Findings[i].KnownFrom = stored.KnownFrom
			}
		}
	}
	t.Verdict = done.Verdict
	t.Findings = done.Findings
	t.Warnings = done.Warnings
	t.Excused = done.Excused
	t.Reasons = done.Reasons
	t.Notes = done.Notes
	t.Timeline = done.Timeline
	t.Doubts = done.Doubts
	t.Explained = done.Explained
	t.Restarts = done.Restarts
	t.Known = done.Known
	t.Starved = done.Starved
	t.Rules = done.Rules
	if len(t.Findings) == 0 {
		t.Departure = nil
	}
}

func settleKnown(trials []result.Trial, indexes []int) {
	var some []result.Trial
	for _, i := range indexes {
		some = append(some, trials[i])
	}
	for _, changed := range result.SettleKnown(some) {
		trials[indexes[changed]] = some[changed]
	}
}
