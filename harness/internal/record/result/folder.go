package result

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/tardy/tardy/harness/internal/base/input"
)

// DefaultOut is the folder for results when none is given.
const DefaultOut = "tardy-out"

// The summaries of a run, and of one trial in its own folder.
const (
	File        = "result.json"
	PageFile    = "report.html"
	JUnitFile   = "junit.xml"
	VerdictFile = "verdict.json"
)

// ExploredFiles matches the copies of explore's results, which outlast the result.json that the next command replaces.
const ExploredFiles = "explored-*.json"

// Mark is near the start of each page and XML file of Tardy's, and tells them from a user's of the same name.
const Mark = "<!-- written by Tardy -->"

// Folder holds results. Only Tardy's own summaries of an earlier run are ever replaced in it.
type Folder struct {
	root string
	// taken spares a long campaign from trying every earlier name.
	mutex sync.Mutex
	taken map[string]int
}

// Open makes the folder if need be, and checks it.
func Open(path string) (*Folder, error) {
	f := &Folder{root: cmp.Or(path, DefaultOut), taken: map[string]int{}}
	_, missing := os.Stat(f.root)
	err := os.MkdirAll(f.root, 0o755)
	if err != nil {
		return nil, input.Errorf("--out: cannot make the folder %s: %s", f.root, input.Reason(err))
	}
	err = Check(f.root)
	if err != nil {
		return nil, err
	}
	if missing != nil {
		return f, os.WriteFile(f.Path(".gitignore"), []byte("*\n"), 0o644)
	}
	return f, nil
}

// Check refuses a folder in which a summary would overwrite a user's file.
func Check(folder string) error {
	for _, name := range []string{File, PageFile, JUnitFile} {
		path := filepath.Join(cmp.Or(folder, DefaultOut), name)
		if !isOurs(path) {
			return input.Errorf("--out: %s is not a result of Tardy's and would be overwritten; pick another folder", path)
		}
	}
	return nil
}

func isOurs(path string) bool {
	data, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return true
	case filepath.Base(path) == File:
		_, err := Read(path)
		return err == nil
	}
	return bytes.Contains(data[:min(len(data), 200)], []byte(Mark))
}

// Path returns the path of something in the folder.
func (f *Folder) Path(parts ...string) string { return filepath.Join(f.root, filepath.Join(parts...)) }

// Claim calls create with the name, then with name.2 and so on before the extension, until that does not exist yet.
// It returns the relative path.
func (f *Folder) Claim(name, extension string, create func(path string) error) (string, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	err := os.MkdirAll(filepath.Dir(f.Path(name)), 0o755)
	if err != nil {
		return "", err
	}
	for {
		claimed := name + extension
		f.taken[name]++
		if f.taken[name] > 1 {
			claimed = fmt.Sprintf("%s.%d%s", name, f.taken[name], extension)
		}
		err := create(f.Path(claimed))
		if !errors.Is(err, fs.ErrExist) {
			return claimed, err
		}
	}
}

// Replace writes a file in one step, so that a reader never sees half of it.
func (f *Folder) Replace(name string, write func(io.Writer) error) error {
	err := replace(f.Path(name), write)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", f.Path(name), err)
	}
	return nil
}

func replace(path string, write func(io.Writer) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".tardy-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	buffer := bufio.NewWriter(file)
	err = write(buffer)
	if err != nil {
		return err
	}
	err = buffer.Flush()
	if err != nil {
		return err
	}
	err = file.Chmod(0o644)
	if err != nil {
		return err
	}
	err = file.Close()
	if err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// SaveTrial keeps the verdict with the trial, where it survives a run that is killed.
func (f *Folder) SaveTrial(run *Run, planned int, t Trial) error {
	alone := &Result{Format: Format, Planned: planned, Run: run, Trials: []Trial{t}}
	return f.Replace(filepath.Join(t.Dir, VerdictFile), alone.WriteJSON)
}

// SaveExploration writes the copy that ExploredFiles matches.
func (f *Folder) SaveExploration(r *Result) error {
	return f.Replace(strings.Replace(ExploredFiles, "*", r.Run.ID, 1), r.WriteJSON)
}

// NewerFormatError says that a result was written by a later release.
type NewerFormatError struct{ error }

// Unwrap returns the mistake in the user's input that this is.
func (e NewerFormatError) Unwrap() error { return e.error }

// Read reads a result.json or a verdict.json.
func Read(path string) (*Result, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, input.Position{File: path}.Errorf("%s", input.Reason(err))
	}
	var r Result
	var syntax *json.SyntaxError
	at := input.Position{File: path, Line: 1}
	err = json.Unmarshal(data, &r)
	switch {
	case errors.As(err, &syntax):
		at.Line += bytes.Count(data[:syntax.Offset], []byte("\n"))
		return nil, at.Errorf("the result is damaged: %v", err)
	case r.Format > Format:
		return nil, NewerFormatError{at.Errorf("the result has format %d and this release reads up to %d; upgrade Tardy", r.Format, Format)}
	case err != nil || r.Format < 1 || r.Trials == nil:
		return nil, at.Errorf("this is not a result of Tardy's")
	}
	for i, t := range r.Trials {
		if !slices.Contains([]Verdict{Pass, Fail, Inconclusive, Error}, t.Verdict) {
			return nil, at.Errorf("the result is damaged: trial %d has the verdict %q", i+1, t.Verdict)
		}
		r.Trials[i].Findings = append([]Finding{}, t.Findings...)
		identifyStored(r.Trials[i].Findings)
		if t.Cluster == "" && t.Vars == nil {
			r.Trials[i].Vars = overridesIn(t.Again)
		}
	}
	for i := 0; r.Exploration != nil && i < len(r.Exploration.Flaws); i++ {
		identifyStored(r.Exploration.Flaws[i].Trial.Findings)
	}
	return &r, nil
}
