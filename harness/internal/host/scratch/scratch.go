// Package scratch makes the temporary folders that hold keys, sockets and programs' files, and finds abandoned ones.
package scratch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gofrs/flock"
)

const (
	prefix   = "tardy-"
	lockName = ".tardy-lock"
	// A socket's path must fit in 104 bytes, and ours add up to about 40 to the temporary folder's.
	maxRootLength = 60
)

// Folder is a private temporary folder, locked for as long as its process lives. The lock holds that process's id.
type Folder struct {
	Path string
	lock *flock.Flock
}

func root() string {
	root, err := filepath.Abs(os.TempDir())
	if err == nil && len(root) <= maxRootLength {
		return root
	}
	return "/tmp"
}

// New makes a folder.
func New() (*Folder, error) {
	path, err := os.MkdirTemp(root(), prefix)
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary folder (set TMPDIR to a writable one): %w", err)
	}
	// The lock gets its name only once it is held, or a clean-up could take the folder for abandoned.
	f := &Folder{Path: path, lock: flock.New(filepath.Join(path, lockName+".new"))}
	err = os.WriteFile(f.lock.Path(), []byte(strconv.Itoa(os.Getpid())), 0o600)
	if err == nil {
		err = f.lock.Lock()
	}
	if err == nil {
		err = os.Rename(f.lock.Path(), filepath.Join(path, lockName))
	}
	if err != nil {
		return nil, errors.Join(err, f.Remove())
	}
	return f, nil
}

// Remove deletes the folder.
func (f *Folder) Remove() error {
	defer f.lock.Close()
	err := RemoveAll(f.Path)
	if err != nil {
		return fmt.Errorf("removing a temporary folder: %w", err)
	}
	return nil
}

// RemoveAll is os.RemoveAll for trees in which a program has left read-only folders.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}

// Clean deletes the folders whose process is gone, each once release has succeeded for it, and returns their paths.
func Clean(release func(folder string) error) ([]string, error) { return CleanAfter(0, release) }

// CleanAfter is Clean for the folders of one process, or with 0 of any.
func CleanAfter(pid int, release func(folder string) error) ([]string, error) {
	entries, err := os.ReadDir(root())
	problems := []error{err}
	var removed []string
	for _, entry := range entries {
		ours, _ := filepath.Match(prefix+"*", entry.Name())
		if !ours || !entry.IsDir() {
			continue
		}
		f := &Folder{Path: filepath.Join(root(), entry.Name())}
		f.lock = flock.New(filepath.Join(f.Path, lockName), flock.SetFlag(os.O_RDONLY))
		owner, _ := os.ReadFile(f.lock.Path()) // one without a lock is being made
		if pid != 0 && string(owner) != strconv.Itoa(pid) {
			continue
		}
		free, _ := f.lock.TryLock()
		if !free {
			continue
		}
		err := release(f.Path)
		if err == nil {
			err = f.Remove()
		}
		if err != nil {
			problems = append(problems, err)
		} else {
			removed = append(removed, f.Path)
		}
	}
	return removed, errors.Join(problems...)
}

// All returns the paths of the folders that there are now, of this process or of any other.
func All() []string {
	found, _ := filepath.Glob(filepath.Join(root(), prefix+"*", lockName)) // a strange TMPDIR only finds none
	for i, lock := range found {
		found[i] = filepath.Dir(lock)
	}
	return found
}
