package images_test

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/registry"
	imagev1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/internal/imagetest"
)

// published pushes an image to a registry that cuts its layer's first downloads short. It counts all of those.
func published(t *testing.T, cuts int32) (name string, downloads *atomic.Int32) {
	t.Helper()
	t.Setenv("TARDY_CACHE", t.TempDir())
	built, err := imagetest.Build(imagev1.Config{}, []imagetest.Entry{{Path: "app", Content: "program"}})
	if err != nil {
		t.Fatal(err)
	}
	manifest, _ := built.Manifest() // pushing it reports what is wrong
	downloads = &atomic.Int32{}
	whole := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		layer := manifest.Layers[0]
		if request.Method == http.MethodGet && strings.HasSuffix(request.URL.Path, layer.Digest.Hex) && downloads.Add(1) <= cuts {
			response.Header().Set("Content-Length", fmt.Sprint(layer.Size))
			_, _ = response.Write([]byte{0x1f, 0x8b, 8}) // how gzip begins
			return
		}
		whole.ServeHTTP(response, request)
	}))
	t.Cleanup(server.Close)
	name = strings.TrimPrefix(server.URL, "http://") + "/app:1"
	err = crane.Push(built, name)
	if err != nil {
		t.Fatal(err)
	}
	return name, downloads
}

func TestAnImageForRealNodesIsDownloadedOnceForAllRuns(t *testing.T) {
	name, downloads := published(t, 0)
	p := plantest.Draw(t, "cluster: {type: kind}\nimages: {'*': pull}", nil)
	for range 2 {
		store := &images.Store{}
		loaded, err := store.Load(t.Context(), p, name)
		if err == nil {
			_, err = crane.LoadTag(loaded.Archive, loaded.PackedAs)
		}
		digest, _ := crane.Digest(name)
		if err != nil || downloads.Load() != 1 || store.Digests()[name] != digest {
			t.Errorf("after %d downloads it has %v, and %v", downloads.Load(), store.Digests(), err)
		}
	}
}

func TestABuildForRealNodesHasItsFiles(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it takes a tool of this machine for a build for Linux")
	}
	t.Setenv("TARDY_CACHE", t.TempDir())
	p := plantest.Draw(t, "cluster: {type: kind}\nimages: {app: {run: [/bin/true], files: {/opt/conf: conf}}}", map[string]string{"conf/deep/a": "text"})
	loaded, err := new(images.Store).Load(t.Context(), p, "app")
	if err != nil {
		t.Fatal(err)
	}
	packed, err := crane.LoadTag(loaded.Archive, loaded.PackedAs)
	var files bytes.Buffer
	if err == nil {
		err = crane.Export(packed, &files)
	}
	if err != nil || !bytes.Contains(files.Bytes(), []byte("opt/conf/deep/a")) {
		t.Errorf("the file is not in the image: %v", err)
	}
}

func TestADownloadThatBreaksOffIsTriedThreeTimes(t *testing.T) {
	for _, clusterType := range []string{"embedded", "kind"} {
		for cuts, succeeds := range map[int32]bool{2: true, 3: false} {
			name, downloads := published(t, cuts)
			_, err := (&images.Store{}).Load(t.Context(), plantest.Draw(t, "cluster: {type: "+clusterType+"}\nimages: {'*': pull}", nil), name)
			if (err == nil) != succeeds || downloads.Load() != 3 {
				t.Errorf("on %s, %d cuts give %v after %d downloads", clusterType, cuts, err, downloads.Load())
			}
		}
	}
}
