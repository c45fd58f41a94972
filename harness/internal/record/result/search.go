package result

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/tardy/tardy/harness/internal/base/input"
)

// IsFileName reports whether a file of that name holds a result.
func IsFileName(name string) bool {
	isExplored, _ := filepath.Match(ExploredFiles, name) // the pattern is valid
	return isExplored || name == File || name == VerdictFile
}

// Search returns the files of results in a folder and its subfolders.
func Search(folder string) ([]string, error) {
	var files []string
	err := filepath.WalkDir(folder+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return input.Position{File: path}.Errorf("%s", input.Reason(err))
		}
		if IsFileName(entry.Name()) {
			files = append(files, path)
		}
		return nil
	})
	return files, err
}

// Relative returns a path as it is from a folder. An empty one stays so.
func Relative(from, path string) string {
	base, baseErr := filepath.Abs(from)
	target, err := filepath.Abs(path)
	relative, relErr := filepath.Rel(base, target)
	if errors.Join(baseErr, err, relErr) == nil && path != "" {
		return relative
	}
	return path
}
