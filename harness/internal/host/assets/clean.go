package assets

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gofrs/flock"

	"github.com/tardy/tardy/harness/internal/host/scratch"
)

const partial = ".partial"

var entryName = regexp.MustCompile(`^(kubernetes-\d+\.\d+\.\d+-\w+-\w+(?:-kubectl)?|(?:image|build)-[0-9a-f]+)(\.partial)?$`)

// Clean removes what interrupted installs left in the cache, and with all the binaries and images too. It returns their paths.
func Clean(all bool) ([]string, error) {
	cache, err := CacheDir()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(cache)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var removed []string
	for _, entry := range entries {
		path := filepath.Join(cache, entry.Name())
		if !entryName.MatchString(entry.Name()) || !all && !strings.HasSuffix(path, partial) {
			continue
		}
		lock := flock.New(strings.TrimSuffix(path, partial) + ".lock")
		free, _ := lock.TryLock()
		if free {
			err := scratch.RemoveAll(path)
			_ = lock.Unlock() // which the end of the process does too
			if err != nil {
				return removed, err
			}
			removed = append(removed, path)
		}
	}
	return removed, err
}
