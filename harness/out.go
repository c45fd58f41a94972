package harness

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tardy/tardy/harness/internal/input"
)

// DefaultOut is the folder for results when none is given.
const DefaultOut = "tardy-out"

const (
	resultFile  = "result.json"
	verdictFile = "verdict.json"
)

// out is the results' folder. Only Tardy's own summary of an earlier run is ever replaced in it.
type out string

func openOut(path string) (out, error) {
	path = cmp.Or(path, DefaultOut)
	_, missing := os.Stat(path)
	if err := os.MkdirAll(path, 0o755); err != nil {
		return "", input.Errorf("--out: cannot make the folder %s: %s", path, input.Reason(err))
	}
	var earlier Result
	data, err := os.ReadFile(filepath.Join(path, resultFile))
	if !errors.Is(err, fs.ErrNotExist) && (json.Unmarshal(data, &earlier) != nil || earlier.Format == 0 || earlier.Trials == nil) {
		return "", input.Errorf("--out: %s is not a result of Tardy's and would be overwritten; pick another folder", filepath.Join(path, resultFile))
	}
	if missing != nil {
		return out(path), os.WriteFile(filepath.Join(path, ".gitignore"), []byte("*\n"), 0o644)
	}
	return out(path), nil
}

// newTrialDir makes a folder that no earlier or concurrent run has used, and returns its relative path.
func (o out) newTrialDir(scenario string, seed int64) (string, error) {
	name := fmt.Sprintf("%s-seed%d", scenario, seed)
	for dir, n := name, 2; ; dir, n = fmt.Sprintf("%s.%d", name, n), n+1 {
		if err := os.Mkdir(o.path(dir), 0o755); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}

func (o out) path(parts ...string) string { return filepath.Join(string(o), filepath.Join(parts...)) }

func (o out) save(result *Result) error { return writeJSON(o.path(resultFile), result) }

// saveTrial keeps the verdict with the trial, where it survives a run that is killed.
func (o out) saveTrial(t Trial) error {
	return writeJSON(o.path(t.Dir, verdictFile), &Result{Format: resultFormat, Planned: 1, Trials: []Trial{t}})
}

// writeJSON replaces the file in one step, so that a reader never sees half of it.
func writeJSON(path string, result *Result) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".tardy-*")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	defer os.Remove(file.Name())
	if err = errors.Join(result.WriteJSON(file), file.Chmod(0o644), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}
