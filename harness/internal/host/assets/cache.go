package assets

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/tardy/tardy/harness/internal/host/scratch"
)

const partial = ".partial"

var entryName = regexp.MustCompile(`^(kubernetes-\d+\.\d+\.\d+-\w+-\w+(?:-kubectl)?|(?:image|image-packed|build)-[0-9a-f]+)(\.partial)?$`)

// Lock keeps other runs, and Clean, away from an entry of the cache. It calls onWait if another run has that now.
func Lock(ctx context.Context, entry string, onWait func()) (unlock func(), err error) {
	err = os.MkdirAll(filepath.Dir(entry), 0o755)
	if err != nil {
		return nil, err
	}
	lock := flock.New(entry + ".lock")
	locked, err := lock.TryLock()
	if err == nil && !locked {
		onWait()
		_, err = lock.TryLockContext(ctx, 50*time.Millisecond)
	}
	return func() { _ = lock.Unlock() }, err
}

// Fill gives build the path of a folder beside a locked entry, and removes what is left there. Build ends by renaming
// its work to the entry, so that the entry is whole or absent.
func Fill(entry string, build func(work string) error) error {
	work := entry + partial
	err := scratch.RemoveAll(work)
	if err != nil {
		return fmt.Errorf("removing what an interrupted run left in the cache: %w", err)
	}
	buildErr := build(work)
	return errors.Join(buildErr, scratch.RemoveAll(work))
}

// Clean removes what interrupted installs left in the cache, and if all is set the finished entries too. It returns their paths.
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
