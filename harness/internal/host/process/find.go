package process

import (
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/input"
)

// Find returns the executable that a name means to a program with that working folder and PATH.
func Find(name, folder, searchPath string) (string, error) {
	absolute := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(folder, path)
	}
	if strings.Contains(name, "/") {
		path, err := exec.LookPath(absolute(name))
		if errors.Is(err, fs.ErrPermission) {
			return "", fmt.Errorf("%s is not executable; run chmod +x on it", absolute(name))
		} else if err != nil {
			return "", fmt.Errorf("cannot run %s: %s (commands are relative to the scenario file; does it need building?)", absolute(name), input.Reason(errors.Unwrap(err)))
		}
		return path, nil
	}
	for _, dir := range filepath.SplitList(searchPath) {
		path, err := exec.LookPath(absolute(filepath.Join(dir, name)))
		if err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("there is no program %q on PATH; for one beside the scenario write ./%s", name, name)
}
