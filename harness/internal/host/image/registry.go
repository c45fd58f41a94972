package image

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	imagename "github.com/google/go-containerregistry/pkg/name"
	imagev1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// fullName spells out the registry and the tag that a name leaves to their defaults.
func fullName(name string) string {
	reference, err := imagename.ParseReference(name)
	if err != nil {
		return name
	}
	return reference.Name()
}

// NameOnNode returns the name by which containerd looks an image up. It has either a digest or a tag.
func NameOnNode(name string) string {
	rest, isOnHub := strings.CutPrefix(fullName(name), imagename.DefaultRegistry+"/")
	if isOnHub && !strings.HasPrefix(name, "localhost/") {
		return "docker.io/" + rest
	}
	return rest
}

// Repository returns an image's name without its tag and digest, and with its registry.
func Repository(name string) string {
	reference, err := imagename.ParseReference(name)
	if err != nil {
		return name
	}
	return reference.Context().Name()
}

func remoteOptions(ctx context.Context, loginFiles ...string) []remote.Option {
	return []remote.Option{remote.WithContext(ctx), remote.WithAuthFromKeychain(logins(loginFiles...)), remote.WithPlatform(platform)}
}

// FromRegistry finds an image, with the credentials that Docker or podman would use. A digest, unless it is empty,
// replaces the name's tag. An image whose digest is known and in the cache needs no request.
func FromRegistry(ctx context.Context, name, digest string) (*Source, error) {
	reference, err := imagename.ParseReference(name)
	if err != nil {
		return nil, err
	}
	pinned, isPinned := reference.(imagename.Digest)
	if isPinned {
		digest = pinned.DigestStr()
	}
	if digest == "" {
		found, err := remote.Get(reference, remoteOptions(ctx)...)
		if err != nil {
			return nil, err
		}
		digest = found.Digest.String()
	}
	s := &Source{read: func() (imagev1.Image, error) {
		return remote.Image(reference.Context().Digest(digest), remoteOptions(ctx)...)
	}}
	s.digest, err = imagev1.NewHash(digest)
	return s, err
}

// Tags returns a repository's tags. A login in the file comes before Docker's and podman's.
func Tags(ctx context.Context, name, loginFile string) ([]string, error) {
	repository, err := imagename.NewRepository(name)
	if err != nil {
		return nil, err
	}
	return remote.List(repository, remoteOptions(ctx, loginFile)...)
}

// Artifact returns the layer with the media type of something that a registry stores as it does images, such as a chart.
// A login in the file comes before Docker's and podman's.
func Artifact(ctx context.Context, name, mediaType, loginFile string) (io.ReadCloser, error) {
	reference, err := imagename.ParseReference(name)
	if err != nil {
		return nil, err
	}
	found, err := remote.Image(reference, remoteOptions(ctx, loginFile)...)
	if err != nil {
		return nil, err
	}
	manifest, err := found.Manifest()
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(manifest.Layers, func(layer imagev1.Descriptor) bool { return string(layer.MediaType) == mediaType })
	if i < 0 {
		return nil, fmt.Errorf("it has no layer of the type %s", mediaType)
	}
	layer, err := found.LayerByDigest(manifest.Layers[i].Digest)
	if err != nil {
		return nil, err
	}
	return layer.Compressed()
}
