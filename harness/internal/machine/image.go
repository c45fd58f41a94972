package machine

import (
	"context"
	"crypto/sha256"
	"fmt"
	goversion "go/version"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/version"
	"github.com/tardy/tardy/harness/internal/host/assets"
	"github.com/tardy/tardy/harness/internal/host/engine"
)

// emptyImage is enough on Linux, where the container gets the machine's own programs and libraries.
const emptyImage = "localhost/tardy-empty:1"

// imageFor returns the image for a system, and the Dockerfile if it is built from one. Away from Linux it has a shell
// and the usual tools for gates, Go for Tardy itself, go: images and tests, and Docker's client for kind.
func imageFor(system string) (name, dockerfile string) {
	given := os.Getenv("TARDY_CONTAINER_IMAGE")
	switch {
	case given != "":
		return given, ""
	case system == "linux":
		return emptyImage, ""
	}
	golang := strings.TrimPrefix(goversion.Lang(runtime.Version()), "go")
	return "localhost/tardy-tools:go" + golang, "FROM docker.io/library/golang:" + golang + "\nENV GOTOOLCHAIN=auto\n" +
		"COPY --from=docker.io/library/docker:cli /usr/local/bin/docker /usr/local/bin/\n"
}

func ensureImage(ctx context.Context, e engine.Engine, say func(string)) (string, error) {
	name, dockerfile := imageFor(thisMachine.system)
	switch {
	case e.HasImage(ctx, name):
		return name, nil
	case name == emptyImage:
		return name, e.ImportEmpty(ctx, name)
	}
	say("getting the image " + name + ", once")
	if dockerfile == "" {
		return name, e.Pull(ctx, name)
	}
	return name, e.Build(ctx, name, dockerfile)
}

const module = "github.com/tardy/tardy"

// sourceFolder returns the clone, or the folder in Go's module cache, that this Tardy was built from, or "". A release has none.
func sourceFolder() string {
	_, file, _, _ := runtime.Caller(0)
	folder, _, _ := strings.Cut(file, "/harness/internal/machine/")
	_, err := os.Stat(filepath.Join(folder, "cmd", "tardy"))
	if err != nil || !filepath.IsAbs(folder) {
		return ""
	}
	return folder
}

// linuxBuild returns the path of a Tardy that the box can run, and mounts what that takes. Away from Linux the box builds
// it into the cache, once for each executable of Tardy's, so this machine needs no Go.
func (b *box) linuxBuild(ctx context.Context, system, source string, say func(string)) (string, error) {
	self, err := os.Executable()
	if err != nil || system == "linux" {
		b.flags = append(b.flags, engine.Bind(self, self, "readonly"))
		return self, err
	}
	info, err := os.Stat(self)
	if err != nil {
		return "", err
	}
	cache, err := assets.CacheDir()
	if err != nil {
		return "", err
	}
	entry := filepath.Join(cache, fmt.Sprintf("build-%.8x", sha256.Sum256(fmt.Append(nil, b.image, version.Get(), info.Size(), info.ModTime().UnixNano()))))
	built := filepath.Join(entry, "tardy")
	unlock, err := assets.Lock(ctx, entry, func() { say("waiting for another run that is building Tardy for Linux") })
	if err != nil {
		return "", err
	}
	defer unlock()
	_, err = os.Stat(built)
	if err == nil {
		return built, nil
	}
	say("building Tardy for Linux, which takes a few minutes, once")
	return built, assets.Fill(entry, func(work string) error {
		err := b.install(ctx, source, work)
		if err != nil {
			return fmt.Errorf("building Tardy %s for Linux: %w", version.Get(), err)
		}
		return os.Rename(work, entry)
	})
}

// install builds the command from the source folder, or without one from the published module of the same version.
func (b box) install(ctx context.Context, source, folder string) error {
	from, what := "/", module+"/cmd/tardy@"+version.Get()
	if source != "" {
		const inside = "/run/tardy-source"
		from, what = inside, "./cmd/tardy"
		b.flags = append([]string{engine.Bind(source, inside, "readonly")}, b.flags...)
	}
	_, err := b.output(ctx, "env", "GOBIN="+folder, "CGO_ENABLED=0", "GOFLAGS=", "GOOS=", "GOARCH=", "GOWORK=off", "GOTOOLCHAIN=auto",
		"go", "install", "-C", from, "-buildvcs=false", "-ldflags=-X "+module+"/harness/internal/base/version.release="+version.Get(), what)
	return err
}
