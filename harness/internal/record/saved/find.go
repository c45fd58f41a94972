package saved

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/host/checkout"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// Find returns the trial's folder that a command from another machine means. If the path is not there, that is the one
// folder of the same name in the checkout, or under the current folder. Otherwise the path is returned as it is.
func Find(dir string) (string, error) {
	dir = checkout.Locate(dir)
	_, err := os.Lstat(dir)
	if !errors.Is(err, fs.ErrNotExist) {
		return dir, nil
	}
	var found []string
	_ = filepath.WalkDir(cmp.Or(checkout.Root("."), "."), func(path string, entry fs.DirEntry, err error) error {
		isReadable := err == nil
		switch {
		case !isReadable:
		case entry.IsDir() && entry.Name() == ".git":
			return filepath.SkipDir
		case entry.Name() == trace.FileName && nameOf(filepath.Dir(path)) == nameOf(dir):
			found = append(found, filepath.Dir(path))
		}
		return nil
	})
	if len(found) > 1 {
		return "", input.Position{File: dir}.Errorf("there is no such folder, and several of its name; give one of %s", strings.Join(found, ", "))
	}
	return append(found, dir)[0], nil
}

// nameOf returns the path of a trial's folder within its results.
func nameOf(dir string) string {
	purpose := filepath.Base(filepath.Dir(filepath.Clean(dir)))
	if slices.Contains(result.Purposes, result.Purpose(purpose)) {
		return filepath.Join(purpose, filepath.Base(dir))
	}
	return filepath.Base(dir)
}
