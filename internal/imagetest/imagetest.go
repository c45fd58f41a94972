// Package imagetest builds small images, for tests and benchmarks.
package imagetest

import (
	"archive/tar"
	"bytes"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"

	imagev1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Entry is a file, or with a Link a symbolic link.
type Entry struct{ Path, Content, Link string }

// Build returns an image for this machine, with a layer for each list of entries. Its files are executable.
func Build(config imagev1.Config, layers ...[]Entry) (imagev1.Image, error) {
	built, err := mutate.ConfigFile(empty.Image, &imagev1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, Config: config})
	for _, entries := range layers {
		var content bytes.Buffer
		archive := tar.NewWriter(&content)
		for _, entry := range entries {
			header := &tar.Header{Name: entry.Path, Mode: 0o755, Size: int64(len(entry.Content)), Linkname: entry.Link}
			if entry.Link != "" {
				header.Typeflag = tar.TypeSymlink
			}
			headerErr := archive.WriteHeader(header)
			_, contentErr := archive.Write([]byte(entry.Content))
			err = errors.Join(err, headerErr, contentErr)
		}
		closeErr := archive.Close()
		if err != nil || closeErr != nil {
			return nil, errors.Join(err, closeErr)
		}
		built, err = mutate.AppendLayers(built, static.NewLayer(content.Bytes(), types.DockerUncompressedLayer))
	}
	return built, err
}

var library = regexp.MustCompile(`/\S+`)

// Programs returns the entries for programs of this machine, with their shared libraries.
func Programs(paths ...string) ([]Entry, error) {
	files := slices.Clone(paths)
	for _, program := range paths {
		needed, _ := exec.Command("ldd", program).Output() // it fails for one that needs none
		files = append(files, library.FindAllString(string(needed), -1)...)
	}
	slices.Sort(files)
	var entries []Entry
	for _, file := range slices.Compact(files) {
		content, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		entries = append(entries, Entry{Path: file[1:], Content: string(content)})
	}
	return entries, nil
}
