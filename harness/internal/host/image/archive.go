package image

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	imagename "github.com/google/go-containerregistry/pkg/name"
	imagev1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/tardy/tardy/harness/internal/host/scratch"
)

// FromArchive finds an image in what docker save, ko or buildah wrote, or in an OCI layout. If that holds several,
// it takes the one with the name. The source must be closed.
func FromArchive(ctx context.Context, path, name string) (*Source, error) {
	s := &Source{}
	found, err := s.findIn(ctx, path, name)
	if err == nil {
		s.digest, err = found.ConfigName()
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.read = func() (imagev1.Image, error) { return found, nil }
	return s, nil
}

func (s *Source) findIn(ctx context.Context, path, name string) (imagev1.Image, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return fromLayout(path, name)
	}
	// A layer is also an archive that may be compressed, so the library's reader of those serves for the whole.
	whole, err := tarball.LayerFromFile(path, tarball.WithCompressionLevel(gzip.NoCompression))
	if err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}
	manifest, err := tarball.LoadManifest(whole.Uncompressed)
	if err == nil {
		return fromDocker(whole.Uncompressed, manifest, name)
	}
	s.folder, err = scratch.New()
	if err != nil {
		return nil, err
	}
	content, err := whole.Uncompressed()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	err = extract(ctx, content, s.folder.Path)
	if err != nil {
		return nil, err
	}
	return fromLayout(s.folder.Path, name)
}

// choose returns the index of the only image, of the one with the name, or of the one that differs only by its tag.
func choose(names [][]string, wanted string) (int, error) {
	if len(names) == 1 {
		return 0, nil
	}
	for _, form := range []func(string) string{fullName, Repository} {
		i := slices.IndexFunc(names, func(own []string) bool {
			return slices.ContainsFunc(own, func(name string) bool { return form(name) == form(wanted) })
		})
		if i >= 0 {
			return i, nil
		}
	}
	return 0, fmt.Errorf("none of its %d images has that name; it has %s", len(names), cmp.Or(strings.Join(slices.Concat(names...), ", "), "no names"))
}

func fromDocker(open tarball.Opener, manifest tarball.Manifest, name string) (imagev1.Image, error) {
	var names [][]string
	for _, entry := range manifest {
		names = append(names, entry.RepoTags)
	}
	i, err := choose(names, name)
	if err != nil {
		return nil, err
	}
	if len(names) == 1 {
		return tarball.Image(open, nil)
	}
	tag, err := imagename.NewTag(names[i][0])
	if err != nil {
		return nil, err
	}
	return tarball.Image(open, &tag)
}

func fromLayout(folder, name string) (imagev1.Image, error) {
	index, err := layout.ImageIndexFromPath(folder)
	if err != nil {
		return nil, errors.New("it has neither Docker's manifest.json nor the index.json of an OCI layout")
	}
	return fromIndex(index, name)
}

func fromIndex(index imagev1.ImageIndex, name string) (imagev1.Image, error) {
	manifest, err := index.IndexManifest()
	if err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}
	var runnable []imagev1.Descriptor
	var names [][]string
	for _, entry := range manifest.Manifests {
		if entry.Platform == nil || entry.Platform.Satisfies(platform) {
			runnable = append(runnable, entry)
			names = append(names, strings.Fields(entry.Annotations["io.containerd.image.name"]+" "+entry.Annotations["org.opencontainers.image.ref.name"]))
		}
	}
	if len(runnable) == 0 {
		return nil, fmt.Errorf("it has no image for %s, which this machine runs", platform)
	}
	i, err := choose(names, name)
	if err != nil {
		return nil, err
	}
	if !runnable[i].MediaType.IsIndex() {
		return index.Image(runnable[i].Digest)
	}
	inner, err := index.ImageIndex(runnable[i].Digest)
	if err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}
	return fromIndex(inner, name)
}
