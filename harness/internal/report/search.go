package report

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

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
	// seen holds the index of each trial, and explored how many there were when the exploration was saved.
	seen     map[string]int
	explored int
	known    []result.KnownFinding
	flaws    []result.Flaw
}

func (f *foundRun) describe() string {
	if f.Shard == "" {
		return "the run in " + f.dir
	}
	return fmt.Sprintf("shard %s in %s", f.Shard, f.dir)
}

func (m *merger) search(dir string) error {
	info, err := os.Stat(dir)
	if err != nil || !info.IsDir() {
		return input.Position{File: dir}.Errorf("there is no such folder; give those that --out named")
	}
	files, err := result.Search(dir)
	if err != nil {
		return err
	}
	for _, path := range files {
		r, err := result.Read(path)
		switch {
		case errors.As(err, &result.NewerFormatError{}):
			return err
		case err != nil:
			m.missing = append(m.missing, err.Error())
		case r.Report == nil:
			m.add(path, r, filepath.Dir(path) == filepath.Clean(dir))
		}
	}
	if len(files) > 0 {
		return nil
	}
	// The trials by which explore learns, confirms and shrinks have no verdict of their own.
	done, openErr := judge.Open(dir)
	if openErr == nil {
		m.add(filepath.Join(dir, result.VerdictFile), &result.Result{Trials: []result.Trial{done.Trial}}, true)
	} else {
		m.missing = append(m.missing, "there is no result in "+dir)
	}
	return nil
}

// add takes each trial once, though it is in its run's result and its own, and though a folder may be given twice.
func (m *merger) add(path string, r *result.Result, atTop bool) {
	dir := filepath.Dir(path)
	alone := filepath.Base(path) == result.VerdictFile
	header := *cmp.Or(r.Run, &result.Run{ID: path, Finished: true})
	i := slices.IndexFunc(m.runs, func(known *foundRun) bool { return known.ID == header.ID })
	if i < 0 {
		i = len(m.runs)
		m.runs = append(m.runs, &foundRun{Run: header, dir: filepath.Dir(dir), seen: map[string]int{}})
	}
	into := m.runs[i]
	into.Finished = into.Finished || header.Finished
	into.planned = max(into.planned, r.Planned)
	into.whole = into.whole || !alone || !atTop
	if !alone {
		into.takeSummary(dir, r)
	}
	for _, t := range r.Trials {
		key := cmp.Or(t.Faults, t.Dir, t.Title())
		if t.Verdict == result.Fail {
			key += t.Started.String() // a later night that passes takes nothing back
		}
		results := dir
		if alone {
			results = filepath.Join(dir, result.Relative(t.Dir, "."))
		}
		moveTrial(&t, func(path string) string { return filepath.Join(results, path) })
		if alone {
			t.Dir = dir // it may have been moved by itself
		}
		into.take(key, t)
	}
}

// takeSummary takes one summary of the run. An exploration that was saved along the way or resumed has several: the flaws
// of all of them are kept, and everything else comes from the one that got furthest.
func (f *foundRun) takeSummary(dir string, r *result.Result) {
	moveExploration(r.Exploration, func(path string) string { return filepath.Join(dir, path) })
	for _, stored := range r.Exploration.AllFlaws() {
		flaw := *stored
		flaw.Also = nil // they follow it, and are put together again once all runs are merged
		f.flaws = append(f.flaws, flaw)
	}
	if f.exploration != nil && (r.Exploration == nil || r.Planned < f.explored) {
		return
	}
	f.dir = dir
	f.exploration = r.Exploration
	f.explored = r.Planned
	f.known = r.Known
	for i, listed := range f.known {
		if listed.Dir != "" {
			f.known[i].Dir = filepath.Join(dir, listed.Dir)
		}
	}
}

// take keeps the later trial of a plan that explore ran twice, and the copy that still has its folder.
func (f *foundRun) take(key string, t result.Trial) {
	i, isSeen := f.seen[key]
	switch {
	case !isSeen:
		f.seen[key] = len(f.trials)
		f.trials = append(f.trials, t)
	case t.Started.After(f.trials[i].Started), f.trials[i].Dir == "" && t.Started.Equal(f.trials[i].Started):
		f.trials[i] = t
	}
}
