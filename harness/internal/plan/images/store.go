package images

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"syscall"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/host/image"
	"github.com/tardy/tardy/harness/internal/plan"
)

// Store holds the images that a scenario's trials have needed, each read once.
type Store struct {
	// loading is held while an image is read or a command is built. It guards compiled, which holds the commands' folders.
	loading  sync.Mutex
	compiled []string

	mutex  sync.Mutex
	loaded map[string]image.Image
}

// Get returns an image that has been loaded.
func (s *Store) Get(name string) (image.Image, bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	found, have := s.loaded[name]
	return found, have
}

// HasFiles reports whether the plan maps the image to an archive or a pull.
func HasFiles(p *plan.Plan, name string) bool {
	mapped := p.Images[Match(p.Images, name)]
	return mapped.Pull || mapped.Archive != ""
}

// Load returns an image for which HasFiles is true, unpacked. For real nodes it returns an archive, also of a local build.
func (s *Store) Load(ctx context.Context, p *plan.Plan, name string) (image.Image, error) {
	s.loading.Lock()
	defer s.loading.Unlock()
	loaded, have := s.Get(name)
	if have {
		return loaded, nil
	}
	err := withSource(ctx, p, name, func(source *image.Source) (err error) {
		if p.Can(capability.RealNodes) {
			loaded, err = source.Pack(ctx)
		} else {
			loaded, err = source.Unpack(ctx)
		}
		return err
	})
	if err != nil {
		return loaded, err
	}
	if !HasFiles(p, name) {
		loaded.Digest = "" // a plan does not pin a build, since it is replayed to try the next one
	}
	s.Add(map[string]image.Image{name: loaded})
	return loaded, nil
}

// PulledDigest asks the registry which image a pull would fetch now. It returns "" for an image that is not pulled.
func PulledDigest(ctx context.Context, p *plan.Plan, name string) (digest string, err error) {
	if !p.Images[Match(p.Images, name)].Pull {
		return "", nil
	}
	err = withSource(ctx, p, name, func(source *image.Source) error {
		digest = source.Digest()
		return nil
	})
	return digest, err
}

// mostTries is for a download that breaks off. The registry's client repeats only a request that gets no good answer.
const mostTries = 3

func brokeOff(err error) bool {
	return errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET)
}

func withSource(ctx context.Context, p *plan.Plan, name string, use func(*image.Source) error) error {
	key := Match(p.Images, name)
	archive := p.Images[key].Archive
	var source *image.Source
	var doing string
	build, err := Build(p, p.Images[key])
	switch {
	case err != nil || len(build) > 0:
		doing = "make an image of it"
		if err == nil {
			source, err = image.FromBuild(ctx, build, Extras(p, p.Images[key]))
		}
	case archive == "":
		doing = "pull " + name
		source, err = image.FromRegistry(ctx, name, p.Digests[name])
	default:
		doing = fmt.Sprintf("take %s from %s", name, p.Path(archive))
		source, err = image.FromArchive(ctx, p.Path(archive), name)
	}
	if err == nil {
		useErr := use(source)
		for try := 1; try < mostTries && archive == "" && brokeOff(useErr); try++ {
			useErr = use(source)
		}
		err = errors.Join(useErr, source.Close())
	}
	switch {
	case err == nil || ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, syscall.ENOSPC):
		return fmt.Errorf("cannot %s: %w", doing, err)
	}
	return p.Errorf("images."+key, "cannot %s: %v", doing, err)
}

// Digests returns the digests of the images that have been loaded, by their names.
func (s *Store) Digests() map[string]string {
	digests := map[string]string{}
	for name, loaded := range s.All() {
		if loaded.Digest != "" {
			digests[name] = loaded.Digest
		}
	}
	return digests
}
