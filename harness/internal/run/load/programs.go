package load

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tardy/tardy/harness/internal/host/assets"
	"github.com/tardy/tardy/harness/internal/record/result"
)

// These keep the search to a few seconds, even if the project is a home folder.
const (
	maxEntries   = 200_000
	maxReadBytes = 1 << 30
)

// scriptExtensions are those of programs that an interpreter runs, and that need not be executable.
var scriptExtensions = []string{".sh", ".bash", ".py", ".rb", ".pl", ".js", ".mjs", ".jar"}

// addPrograms adds each executable and script of the project, whatever git makes of it, since a script may call any of them.
// Other files are left out: programs write those, and the digest would then differ after every run.
func addPrograms(digest io.Writer, root string) {
	cache, _ := assets.CacheDir() // without one there is nothing to pass over
	entries, read := 0, int64(0)
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(root, name)
		entries++
		switch {
		case entries > maxEntries:
			return fs.SkipAll
		case err != nil:
			return nil //nolint:nilerr // no program can read it either
		case entry.IsDir() && name != "." && (entry.Name() == ".git" || path == cache || holdsResults(path)):
			return fs.SkipDir
		}
		info, isProgram := statProgram(path)
		if !isProgram {
			return nil
		}
		fmt.Fprintln(digest, name, info.Size())
		if read+info.Size() > maxReadBytes {
			fmt.Fprintln(digest, info.ModTime().UnixNano()) // which changes with every build, and so errs on the safe side
			return nil
		}
		read += info.Size()
		addFile(digest, path)
		return nil
	})
}

func statProgram(path string) (fs.FileInfo, bool) {
	info, err := os.Stat(path)
	// An empty file is a marker or a lock, whatever its mode.
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return nil, false
	}
	return info, info.Mode()&0o111 != 0 || slices.Contains(scriptExtensions, filepath.Ext(path))
}

// holdsResults reports whether the folder is one of Tardy's, in which --keep may have left executables.
func holdsResults(folder string) bool {
	_, err := result.Read(filepath.Join(folder, result.File))
	return err == nil
}
