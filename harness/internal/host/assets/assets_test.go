package assets_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/host/assets"
)

func TestAssets(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "assets")
}

const version = "1.34.3"

var names = []string{assets.APIServer, assets.ControllerManager, assets.Kubectl}

func binary(version string) string { return "#!/bin/sh\necho Kubernetes v" + version + "\n" }

func folderWith(names ...string) string {
	dir := GinkgoT().TempDir()
	for _, name := range names {
		Expect(os.WriteFile(filepath.Join(dir, name), []byte(binary(version)), 0o755)).To(Succeed())
	}
	return dir
}

var _ = Describe("Ensure", func() {
	var (
		cache     string
		downloads atomic.Int32
		// serve answers for a binary whose published checksum is that of binary(version).
		serve func(http.ResponseWriter, *http.Request)
	)
	ensure := func(ctx context.Context) (assets.Set, error) {
		return assets.Ensure(ctx, version, func(string, string) {})
	}
	entries := func() ([]string, error) { return filepath.Glob(filepath.Join(cache, "*")) }

	BeforeEach(func() {
		cache = GinkgoT().TempDir()
		downloads.Store(0)
		serve = func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, binary(version)) }
		routes := http.NewServeMux()
		prefix := fmt.Sprintf("/v%s/bin/%s/%s/", version, runtime.GOOS, runtime.GOARCH)
		for _, name := range names {
			routes.HandleFunc(prefix+name+".sha256", func(w http.ResponseWriter, _ *http.Request) {
				fmt.Fprintf(w, "%x", sha256.Sum256([]byte(binary(version))))
			})
			routes.HandleFunc(prefix+name, func(w http.ResponseWriter, r *http.Request) { downloads.Add(1); serve(w, r) })
		}
		server := httptest.NewServer(routes)
		DeferCleanup(server.Close)
		// With nothing on PATH, the download is the only source.
		for name, value := range map[string]string{"TARDY_CACHE": cache, "TARDY_RELEASE_URL": server.URL, "PATH": cache, "TARDY_ASSETS": "", "KUBEBUILDER_ASSETS": ""} {
			GinkgoT().Setenv(name, value)
		}
	})

	It("downloads once, however many runs ask at the same time", func(ctx SpecContext) {
		var all sync.WaitGroup
		for range 4 {
			all.Go(func() {
				defer GinkgoRecover()
				set, err := ensure(ctx)
				Expect(err).NotTo(HaveOccurred())
				Expect(os.ReadFile(set.Path(assets.Kubectl))).To(BeEquivalentTo(binary(version)))
			})
		}
		all.Wait()
		Expect(downloads.Load()).To(BeEquivalentTo(len(names)))
		Expect(assets.Clean(false)).To(BeEmpty())
		Expect(assets.Clean(true)).To(HaveLen(1))
	})

	It("tries a download again after an error of the server's", func(ctx SpecContext) {
		whole := serve
		serve = func(w http.ResponseWriter, r *http.Request) {
			if downloads.Load() == 1 {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
			whole(w, r)
		}
		Expect(ensure(ctx)).To(HaveField("Origin", "the official release"))
		Expect(downloads.Load()).To(BeEquivalentTo(len(names) + 1))
	})

	It("fetches kubectl alone, and once", func(ctx SpecContext) {
		for range 2 {
			Expect(assets.EnsureKubectl(ctx, version, func(string, string) {})).To(BeARegularFile())
		}
		Expect(downloads.Load()).To(BeEquivalentTo(1))
		Expect(assets.Clean(true)).To(HaveLen(1))
	})

	It("cleans out images and builds too, and nothing of anybody else's", func() {
		for _, name := range []string{"image-0a", "image-packed-0a", "build-0a", "image-of-mine"} {
			Expect(os.MkdirAll(filepath.Join(cache, name), 0o755)).To(Succeed())
		}
		Expect(assets.Clean(true)).To(HaveLen(3))
		Expect(filepath.Join(cache, "image-of-mine")).To(BeADirectory())
	})

	It("refuses a wrong checksum, says why each source failed, and caches nothing", func(ctx SpecContext) {
		serve = func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, binary("1.0.0")) }
		_, err := ensure(ctx)
		Expect(err).To(MatchError(MatchRegexp(`(?s)micromamba is not on PATH.*the checksum of .*kube-apiserver is .*go is not on PATH.*TARDY_ASSETS`)))
		Expect(entries()).To(ConsistOf(HaveSuffix(".lock")))
	})

	It("caches nothing of a download that is interrupted", func(ctx SpecContext) {
		interruptible, interrupt := context.WithCancel(ctx)
		whole := serve
		serve = func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, assets.Kubectl) {
				interrupt()
				<-r.Context().Done()
			}
			whole(w, r)
		}
		_, err := ensure(interruptible)
		Expect(err).To(MatchError(context.Canceled))
		Expect(entries()).To(ConsistOf(HaveSuffix(".lock")))
	})

	It("goes on to the next source when one fails, and shows that", func(ctx SpecContext) {
		Expect(os.WriteFile(filepath.Join(cache, "micromamba"), []byte("#!/bin/sh\necho no such package; exit 1"), 0o755)).To(Succeed())
		var phases []string
		set, err := assets.Ensure(ctx, version, func(phase, _ string) { phases = append(phases, phase) })
		Expect(set, err).To(HaveField("Origin", "the official release"))
		Expect(slices.Compact(phases)).To(HaveExactElements(HaveSuffix("from conda-forge"), Equal("conda-forge did not work: micromamba exited 1"), HaveSuffix("from the official release")))
	})

	It("takes TARDY_ASSETS first, and KUBEBUILDER_ASSETS only if it has all that is needed", func(ctx SpecContext) {
		GinkgoT().Setenv("KUBEBUILDER_ASSETS", folderWith(assets.APIServer, assets.Kubectl))
		Expect(ensure(ctx)).To(HaveField("Origin", "the official release"))
		Expect(ensure(ctx)).To(HaveField("Origin", "the cache"))
		GinkgoT().Setenv("KUBEBUILDER_ASSETS", folderWith(names...))
		Expect(ensure(ctx)).To(HaveField("Origin", "KUBEBUILDER_ASSETS"))
		GinkgoT().Setenv("TARDY_ASSETS", folderWith(names...))
		Expect(ensure(ctx)).To(HaveField("Origin", "TARDY_ASSETS"))
		GinkgoT().Setenv("TARDY_ASSETS", folderWith(assets.Kubectl))
		Expect(ensure(ctx)).Error().To(MatchError(ContainSubstring("lacks kube-apiserver, kube-controller-manager")))
	})
})
