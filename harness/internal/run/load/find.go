package load

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/host/checkout"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// find returns the files among the paths, and the scenario files in the folders among them.
func find(paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, input.Errorf("give a scenario file, or a folder of them")
	}
	var files []string
	var problems []error
	for _, path := range paths {
		path = checkout.Locate(path)
		found := []string{path}
		err := error(nil)
		info, statErr := os.Stat(path)
		if statErr == nil && info.IsDir() {
			found, err = Search(path)
		}
		if err == nil && len(found) == 0 {
			err = input.Position{File: path}.Errorf("there is no scenario in this folder; one is a YAML file with apiVersion: %s", scenario.APIVersion)
		}
		problems = append(problems, err)
		for _, file := range found {
			file = filepath.Clean(file)
			if !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	return files, errors.Join(problems...)
}

// looksLikeScenario takes either line of the header, so that a scenario with a mistake in one is reported, not skipped.
var looksLikeScenario = regexp.MustCompile(`apiVersion["']?\s*:\s*["']?tardy/|(?m)^kind:\s*["']?Scenario\b`)

// Search returns the scenario files in a folder, other than those among results.
func Search(folder string) ([]string, error) {
	var files []string
	err := filepath.WalkDir(folder+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return input.Position{File: path}.Errorf("%s", input.Reason(err))
		}
		if entry.IsDir() {
			_, noTrace := os.Stat(filepath.Join(path, trace.FileName))
			if filepath.Clean(path) != filepath.Clean(folder) && (strings.HasPrefix(entry.Name(), ".") || noTrace == nil || holdsResults(path)) {
				return filepath.SkipDir
			}
			return nil
		}
		if !input.IsDocumentName(path) {
			return nil
		}
		// Dropping the zero bytes is enough to recognise the header in UTF-16. What cannot be read is left for Load to report.
		data, err := os.ReadFile(path)
		if err != nil || looksLikeScenario.Match(bytes.ReplaceAll(data, []byte{0}, nil)) {
			files = append(files, path)
		}
		return nil
	})
	return files, err
}
