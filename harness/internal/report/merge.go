package report

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/record/result"
)

// foundRun is all that was found of one run. Each trial's Dir is a path that this process can open.
type foundRun struct {
	result.Run
	dir         string
	planned     int
	trials      []result.Trial
	exploration *result.Exploration
	// whole is false if only some trials' folders were given, of which no more can be expected.
	whole bool
	seen  map[string]bool
}

type merger struct {
	runs    []*foundRun
	missing []string
}

// Merge reads every result under the folders. The trials' folders in it are relative to out.
func Merge(dirs []string, out string, rejudge bool) (*result.Result, error) {
	m := &merger{missing: []string{}}
	var problems []error
	for _, dir := range dirs {
		problems = append(problems, m.search(dir))
	}
	err := errors.Join(problems...)
	if err != nil {
		return nil, err
	}
	if len(m.runs) == 0 {
		return nil, input.Errorf("there is no result of a run in %s", strings.Join(dirs, ", "))
	}
	slices.SortStableFunc(m.runs, func(a, b *foundRun) int { return a.Started.Compare(b.Started) })
	merged := &result.Result{Format: result.Format, Trials: []result.Trial{}, Exploration: mergeExplorations(m.runs)}
	// A known failure counts as fixed only if no seed shows it, in any shard of the run.
	together := map[string][]int{}
	for _, r := range m.runs {
		key := fmt.Sprintln(cmp.Or(r.Batch, r.ID), r.Seed)
		for i := range r.trials {
			together[key] = append(together[key], len(merged.Trials)+i)
		}
		if !r.whole {
			r.planned = len(r.trials)
		} else if len(r.trials) < r.planned || !r.Finished && r.planned == 0 || !r.Finished && r.exploration != nil {
			m.missing = append(m.missing, fmt.Sprintf("%s was cut off after %d trials%s", r.describe(), len(r.trials), of(r.planned, len(r.trials))))
		}
		merged.Planned += r.planned
		merged.Trials = append(merged.Trials, r.trials...)
	}
	for i := 0; rejudge && i < len(merged.Trials); i++ {
		m.rejudge(&merged.Trials[i])
	}
	for _, indexes := range together {
		settleKnown(merged.Trials, indexes)
	}
	merged.Report = &result.Report{Runs: len(m.runs), Groups: group(merged.Trials), Missing: append(m.missing, absentShards(m.runs)...)}
	for i := range merged.Trials {
		merged.Trials[i].Dir = relative(out, merged.Trials[i].Dir)
	}
	for i := range merged.Report.Groups {
		merged.Report.Groups[i].Smallest = relative(out, merged.Report.Groups[i].Smallest)
	}
	for i := 0; merged.Exploration != nil && i < len(merged.Exploration.Flaws); i++ {
		flaw := &merged.Exploration.Flaws[i]
		flaw.Trial.Dir = relative(out, flaw.Trial.Dir)
		flaw.Scenario = relative(out, flaw.Scenario)
	}
	return merged, nil
}

func of(planned, done int) string {
	if planned <= done {
		return ""
	}
	return fmt.Sprint(" of ", planned)
}

func relative(from, path string) string {
	base, baseErr := filepath.Abs(from)
	target, err := filepath.Abs(path)
	relative, relErr := filepath.Rel(base, target)
	if errors.Join(baseErr, err, relErr) == nil && path != "" {
		return relative
	}
	return path
}

func (r *foundRun) describe() string {
	if r.Shard == "" {
		return "the run in " + r.dir
	}
	return fmt.Sprintf("shard %s in %s", r.Shard, r.dir)
}

func (m *merger) search(dir string) error {
	info, err := os.Stat(dir)
	if err != nil || !info.IsDir() {
		return input.Position{File: dir}.Errorf("there is no such folder; give those that --out named")
	}
	found := false
	err = filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return input.Position{File: path}.Errorf("%s", input.Reason(err))
		}
		explored, _ := filepath.Match(result.ExploredFiles, entry.Name())
		if !explored && entry.Name() != result.File && entry.Name() != result.VerdictFile {
			return nil
		}
		r, err := result.Read(path)
		found = true
		switch {
		case errors.As(err, &result.NewerFormatError{}):
			return err
		case err != nil:
			m.missing = append(m.missing, err.Error())
		case r.Report == nil:
			m.add(path, r, filepath.Dir(path) == filepath.Clean(dir))
		}
		return nil
	})
	if found {
		return err
	}
	// The trials by which explore learns, confirms and shrinks have no verdict of their own.
	done, openErr := judge.Open(dir)
	if openErr == nil {
		m.add(filepath.Join(dir, result.VerdictFile), &result.Result{Trials: []result.Trial{done.Trial}}, true)
	} else {
		m.missing = append(m.missing, "there is no result in "+dir)
	}
	return err
}

// add takes each trial once, though it is in its run's result and its own, and though a folder may be given twice.
func (m *merger) add(path string, r *result.Result, atTop bool) {
	dir := filepath.Dir(path)
	alone := filepath.Base(path) == result.VerdictFile
	header := *cmp.Or(r.Run, &result.Run{ID: path, Finished: true})
	i := slices.IndexFunc(m.runs, func(known *foundRun) bool { return known.ID == header.ID })
	if i < 0 {
		i = len(m.runs)
		m.runs = append(m.runs, &foundRun{Run: header, dir: filepath.Dir(dir), seen: map[string]bool{}})
	}
	into := m.runs[i]
	into.Finished = into.Finished || header.Finished
	into.planned = max(into.planned, r.Planned)
	into.whole = into.whole || !alone || !atTop
	if !alone {
		into.dir = dir
		into.exploration = r.Exploration
	}
	for _, t := range r.Trials {
		key := cmp.Or(t.Dir, t.Title())
		if alone {
			t.Dir = dir
		} else if t.Dir != "" {
			t.Dir = filepath.Join(dir, t.Dir)
		}
		if !into.seen[key] {
			into.seen[key] = true
			into.trials = append(into.trials, t)
		}
	}
}

func (m *merger) rejudge(t *result.Trial) {
	if t.Verdict == result.Error || !t.Counts() {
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
	if done.Verdict != t.Verdict && !done.AwaitsOthers() {
		done.Notes = append(done.Notes, "its saved verdict was "+string(t.Verdict))
	}
	t.Verdict = done.Verdict
	t.Findings = done.Findings
	t.Reasons = done.Reasons
	t.Notes = done.Notes
	t.Timeline = done.Timeline
	t.Doubts = done.Doubts
	t.Explained = done.Explained
	t.Restarts = done.Restarts
	t.Known = done.Known
	t.Starved = done.Starved
	t.Rules = done.Rules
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
