// Package image reads container images from archives and registries, and unpacks each once into Tardy's cache.
package image

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	imagename "github.com/google/go-containerregistry/pkg/name"
	imagev1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/tardy/tardy/harness/internal/host/assets"
	"github.com/tardy/tardy/harness/internal/host/scratch"
)

// Image is an image in the cache.
type Image struct {
	// Root is the folder with its files, which must not be changed.
	Root string
	// Archive is set in place of Root and Config for an image that real nodes are to load. PackedAs is its name in that.
	Archive, PackedAs string
	// Digest is that of its manifest if it was pulled, and else that of its configuration, which is Docker's image id.
	Digest string
	Config imagev1.Config
}

// Source is an image that has been found, and may not have been read yet.
type Source struct {
	digest imagev1.Hash
	read   func() (imagev1.Image, error)
	// folder holds what had to be extracted from an archive, or is nil.
	folder *scratch.Folder
}

// Digest returns the image's digest, as Image.Digest has it.
func (s *Source) Digest() string { return s.digest.String() }

// Close removes the source's temporary files.
func (s *Source) Close() error {
	if s.folder == nil {
		return nil
	}
	return s.folder.Remove()
}

const configName = "config.json"

// platform is the one whose images this machine can run.
var platform = imagev1.Platform{OS: "linux", Architecture: runtime.GOARCH}

// Unpack returns the image from the cache, and first puts it there if need be.
func (s *Source) Unpack(ctx context.Context) (Image, error) {
	entry, err := ensure(ctx, s.digest.Hex, func(work string) error { return s.unpackInto(ctx, work) })
	if err != nil {
		return Image{}, err
	}
	unpacked := Image{Root: filepath.Join(entry, "root"), Digest: s.digest.String()}
	config, err := os.ReadFile(filepath.Join(entry, configName))
	if err == nil {
		err = json.Unmarshal(config, &unpacked.Config)
	}
	if err != nil {
		return Image{}, fmt.Errorf("reading the cached image, which tardy clean --cache removes: %w", err)
	}
	return unpacked, nil
}

// ensure returns the path of an entry of the cache, and first calls fill to make a missing one.
func ensure(ctx context.Context, key string, fill func(work string) error) (string, error) {
	cache, err := assets.CacheDir()
	if err != nil {
		return "", err
	}
	entry := filepath.Join(cache, "image-"+key)
	unlock, err := assets.Lock(ctx, entry, func() {})
	if err != nil {
		return "", fmt.Errorf("locking the cache: %w", err)
	}
	defer unlock()
	_, err = os.Stat(entry)
	if err == nil {
		return entry, nil
	}
	return entry, assets.Fill(entry, func(work string) error {
		err := fill(work)
		if err != nil {
			return err
		}
		return os.Rename(work, entry)
	})
}

// open returns the image, if it is one that this machine can run.
func (s *Source) open() (imagev1.Image, *imagev1.ConfigFile, error) {
	opened, err := s.read()
	if err != nil {
		return nil, nil, err
	}
	config, err := opened.ConfigFile()
	if err != nil {
		return nil, nil, fmt.Errorf("reading its configuration: %w", err)
	}
	built := cmp.Or(config.OS, platform.OS) + "/" + cmp.Or(config.Architecture, platform.Architecture)
	if built != platform.String() {
		return nil, nil, fmt.Errorf("it is built for %s, and this machine runs %s", built, platform)
	}
	return opened, config, nil
}

func (s *Source) unpackInto(ctx context.Context, entry string) error {
	opened, config, err := s.open()
	if err != nil {
		return err
	}
	layers, err := opened.Layers()
	if err != nil {
		return fmt.Errorf("listing its layers: %w", err)
	}
	if len(layers) != len(config.RootFS.DiffIDs) {
		return fmt.Errorf("it is damaged: it has %d layers, and its configuration lists %d", len(layers), len(config.RootFS.DiffIDs))
	}
	root := filepath.Join(entry, "root")
	err = os.MkdirAll(root, 0o755)
	if err != nil {
		return err
	}
	for i, layer := range layers {
		err = unpackLayer(ctx, layer, config.RootFS.DiffIDs[i], root)
		if err != nil {
			return fmt.Errorf("unpacking its layer %d: %w", i+1, err)
		}
	}
	encoded, err := json.Marshal(config.Config)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(entry, configName), encoded, 0o644)
}

// Pack returns the image from the cache as an archive that a container engine can load, in which it is named for its digest.
func (s *Source) Pack(ctx context.Context) (Image, error) {
	const archive = "image.tar"
	name := "tardy.invalid/image:" + s.digest.Hex
	reference, err := imagename.ParseReference(name)
	if err != nil {
		return Image{}, err
	}
	entry, err := ensure(ctx, "packed-"+s.digest.Hex, func(work string) error {
		opened, _, err := s.open()
		if err != nil {
			return err
		}
		return cmp.Or(os.MkdirAll(work, 0o755), tarball.WriteToFile(filepath.Join(work, archive), reference, opened))
	})
	return Image{Archive: filepath.Join(entry, archive), PackedAs: name, Digest: s.Digest()}, err
}
