// Package joblog reads the lines of a log as people have it: a file, an archive, a folder or standard input.
package joblog

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tardy/tardy/harness/internal/base/input"
)

// Limits bound the work that a log can cause.
type Limits struct {
	// Size is the most bytes of the files as they are given, and Unpacked of all that comes out of archives.
	Size, Unpacked int64
	// Nesting is how many archives may lie within each other. A .tar.gz is two.
	Nesting int
}

// DefaultLimits are those that the manual states.
var DefaultLimits = Limits{Size: 1 << 30, Unpacked: 2 << 30, Nesting: 4}

// StandardInput is the path that makes Read take the log from stdin.
const StandardInput = "-"

type reader struct {
	limits Limits
	take   func(input.Position, string)
	// given and unpacked count the bytes so far, and lines those that were taken.
	given, unpacked int64
	lines           int
}

// Read passes each line of text to take, and keeps none. It leaves out the files that are not text.
func Read(ctx context.Context, path string, stdin io.Reader, limits Limits, take func(input.Position, string)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r := &reader{limits: limits, take: take}
	var err error
	if path == StandardInput {
		path = "standard input"
		err = r.stream(ctx, path, interruptible(ctx, stdin), 0)
	} else {
		err = r.files(ctx, path)
	}
	if err == nil && r.lines == 0 {
		err = input.Position{File: path}.Errorf("there is no text in it; give a log, a folder of logs, or a zip, a tar or a .gz of those")
	}
	return cmp.Or(context.Cause(ctx), err)
}

// interruptible lets the context end the wait for a terminal or a pipe that stays silent.
func interruptible(ctx context.Context, source io.Reader) io.Reader {
	content, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(writer, source)
		writer.CloseWithError(err)
	}()
	return content
}

// files adds up the sizes first, so that too large a log is refused before any of it is read.
func (r *reader) files(ctx context.Context, root string) error {
	info, err := os.Stat(root)
	if err != nil {
		return blame(root, err)
	}
	paths, size := []string{root}, info.Size()
	if info.IsDir() {
		paths, size, err = filesIn(root)
	}
	err = cmp.Or(err, r.check(root, size, 0))
	for _, path := range paths {
		if err == nil {
			err = r.file(ctx, path)
		}
	}
	return err
}

// filesIn follows no link within the folder, since one in somebody else's archive may lead to any file of this machine.
func filesIn(folder string) (paths []string, size int64, err error) {
	err = filepath.WalkDir(folder+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return blame(path, err)
		}
		info, err := entry.Info()
		if err == nil {
			paths, size = append(paths, path), size+info.Size()
		}
		return blame(path, err)
	})
	return paths, size, err
}

func (r *reader) file(ctx context.Context, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return blame(path, err)
	}
	defer file.Close()
	return r.stream(ctx, path, file, 0)
}

// blame names the file, unless the error names one within it.
func blame(name string, err error) error {
	if err == nil || input.IsError(err) {
		return err
	}
	return input.Position{File: name}.Errorf("cannot read the log: %s", input.Reason(err))
}

func (r *reader) check(name string, given, unpacked int64) error {
	const advice = "; give only the log of the job or the pod that failed"
	switch at := (input.Position{File: name}); {
	case given > r.limits.Size:
		return at.Errorf("the log is larger than the limit of %d MiB"+advice, r.limits.Size>>20)
	case unpacked > r.limits.Unpacked:
		return at.Errorf("the log unpacks to more than the limit of %d MiB"+advice, r.limits.Unpacked>>20)
	}
	return nil
}

type readFunc func([]byte) (int, error)

func (f readFunc) Read(into []byte) (int, error) { return f(into) }

// limited counts what is really read, since a pipe has no size and an archive may lie about its own.
func (r *reader) limited(ctx context.Context, name string, source io.Reader, depth int) io.Reader {
	return readFunc(func(into []byte) (int, error) {
		n, err := source.Read(into)
		if depth == 0 {
			r.given += int64(n)
		} else {
			r.unpacked += int64(n)
		}
		return n, cmp.Or(ctx.Err(), r.check(name, r.given, r.unpacked), err)
	})
}
