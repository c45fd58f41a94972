package image

import (
	"archive/tar"
	"bytes"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	imagev1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// buildRoot keeps a build's files away from the folders at which pods mount their volumes.
const buildRoot = "/tardy"

func isFile(word string) bool {
	info, err := os.Stat(word)
	return filepath.IsAbs(word) && err == nil && info.Mode().IsRegular()
}

// Entrypoint returns a local build's executable and leading arguments as they are in the image that FromBuild makes.
func Entrypoint(build []string) []string {
	words := slices.Clone(build)
	for i, word := range words {
		if i == 0 || isFile(word) {
			words[i] = filepath.Join(buildRoot, word)
		}
	}
	return words
}

// Extras is what the image of a local build has besides its executable.
type Extras struct {
	// Files holds files and folders of this machine, by their paths in the image.
	Files map[string]string
	Env   []string
}

// FromBuild makes an image that has a local build's executable, its shared libraries, the files among its leading
// arguments, its extras, and an empty /tmp.
func FromBuild(ctx context.Context, build []string, extras Extras) (*Source, error) {
	libraries, err := librariesOf(ctx, build[0])
	if err != nil {
		return nil, err
	}
	config := imagev1.Config{Entrypoint: Entrypoint(build), Env: append([]string{"HOME=/tmp"}, extras.Env...)}
	var content bytes.Buffer
	layer := tar.NewWriter(&content)
	problems := []error{layer.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "tmp/", Mode: 0o1777})}
	for i, word := range build {
		if config.Entrypoint[i] != word {
			problems = append(problems, addFile(layer, word, config.Entrypoint[i]))
		}
	}
	for _, inImage := range slices.Sorted(maps.Keys(extras.Files)) {
		problems = append(problems, addAll(layer, extras.Files[inImage], inImage))
	}
	var folders []string
	for _, library := range libraries {
		problems = append(problems, addFile(layer, library, library))
		folders = append(folders, filepath.Dir(library))
	}
	if len(folders) > 0 {
		config.Env = append(config.Env, "LD_LIBRARY_PATH="+strings.Join(slices.Compact(folders), ":"))
	}
	built, err := mutate.ConfigFile(empty.Image, &imagev1.ConfigFile{OS: platform.OS, Architecture: platform.Architecture, Config: config, RootFS: imagev1.RootFS{Type: "layers"}})
	err = errors.Join(append(problems, layer.Close(), err)...)
	if err != nil {
		return nil, err
	}
	built, err = mutate.AppendLayers(built, static.NewLayer(content.Bytes(), types.DockerUncompressedLayer))
	if err != nil {
		return nil, err
	}
	s := &Source{read: func() (imagev1.Image, error) { return built, nil }}
	s.digest, err = built.ConfigName()
	return s, err
}

// addAll adds a file, or a folder's files. It follows links, and leaves out those that lead nowhere.
func addAll(layer *tar.Writer, path, inImage string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.IsDir():
		return addFile(layer, path, inImage)
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if err == nil {
			err = addAll(layer, filepath.Join(path, entry.Name()), filepath.Join(inImage, entry.Name()))
		}
	}
	return err
}

func addFile(layer *tar.Writer, path, inImage string) error {
	content, err := os.ReadFile(path)
	if err == nil {
		err = layer.WriteHeader(&tar.Header{Name: inImage[1:], Mode: 0o755, Size: int64(len(content))})
	}
	if err == nil {
		_, err = layer.Write(content)
	}
	return err
}

// libraryPath matches a file in the output of ldd.
var libraryPath = regexp.MustCompile(`(/\S+) \(0x`)

func librariesOf(ctx context.Context, executable string) ([]string, error) {
	file, err := elf.Open(executable)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if !slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return nil, nil
	}
	output, err := exec.CommandContext(ctx, "ldd", executable).Output()
	if err != nil {
		return nil, fmt.Errorf("ldd cannot list its shared libraries (%w); link it statically", err)
	}
	var libraries []string
	for _, match := range libraryPath.FindAllSubmatch(output, -1) {
		libraries = append(libraries, filepath.Clean(string(match[1])))
	}
	slices.Sort(libraries)
	return slices.Compact(libraries), nil
}
