// Package volume writes files as the kubelet writes those of a Secret or a ConfigMap.
package volume

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const dataLink = "..data"

// File is one file of a volume.
type File struct {
	Content []byte
	Mode    fs.FileMode
}

// Files holds them by their paths within the volume.
type Files map[string]File

// Plain returns the contents as files of the usual mode.
func Plain(contents map[string][]byte) Files {
	files := Files{}
	for name, content := range contents {
		files[name] = File{content, 0o644}
	}
	return files
}

// Equal reports whether writing the one over the other would change nothing.
func (f Files) Equal(other Files) bool {
	return maps.EqualFunc(f, other, func(a, b File) bool { return a.Mode == b.Mode && bytes.Equal(a.Content, b.Content) })
}

// Write puts the files into a new folder, to which one rename then turns the link that every file's own link goes
// through. A reader sees all old files or all new ones, and a watcher sees the same events as under the kubelet.
func Write(folder string, files Files) error {
	next, err := writeGeneration(folder, files)
	if err != nil {
		return err
	}
	link := filepath.Join(folder, dataLink)
	previous, _ := os.Readlink(link)
	err = os.Symlink(filepath.Base(next), link+"_tmp")
	if err != nil {
		return err
	}
	err = os.Rename(link+"_tmp", link)
	if err != nil {
		return err
	}
	err = relink(folder, files)
	if err != nil || previous == "" {
		return err
	}
	return os.RemoveAll(filepath.Join(folder, previous))
}

// writeGeneration sets each mode exactly, whatever the umask, as a kubelet does.
func writeGeneration(folder string, files Files) (string, error) {
	err := os.MkdirAll(folder, 0o755)
	if err != nil {
		return "", err
	}
	next, err := os.MkdirTemp(folder, time.Now().UTC().Format("..2006_01_02_15_04_05."))
	if err != nil {
		return "", err
	}
	for name, file := range files {
		path := filepath.Join(next, name)
		err = os.MkdirAll(filepath.Dir(path), 0o755)
		if err != nil {
			return "", err
		}
		err = cmp.Or(os.WriteFile(path, file.Content, file.Mode), os.Chmod(path, file.Mode))
		if err != nil {
			return "", err
		}
	}
	return next, fs.WalkDir(os.DirFS(next), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return os.Chmod(filepath.Join(next, name), 0o755)
	})
}

// relink gives the folder a link for the first part of each path, and no other of that kind.
func relink(folder string, files Files) error {
	wanted := map[string]bool{}
	for path := range files {
		name, _, _ := strings.Cut(path, "/")
		wanted[name] = true
		err := os.Symlink(filepath.Join(dataLink, name), filepath.Join(folder, name))
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		target, _ := os.Readlink(path)
		if wanted[entry.Name()] || filepath.Dir(target) != dataLink {
			continue
		}
		err = os.Remove(path)
		if err != nil {
			return err
		}
	}
	return nil
}
