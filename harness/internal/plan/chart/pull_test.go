package chart_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/tardy/tardy/harness/internal/plan/chart"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/internal/imagetest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// privateRegistry returns the address of one whose repository demo has a chart for each tag, named after that.
func privateRegistry(t *testing.T, tags ...string) string {
	t.Helper()
	server := imagetest.PrivateRegistry("opensesame")
	t.Cleanup(server.Close)
	host := server.Listener.Addr().String()
	for _, tag := range tags {
		metadata := &helmchart.Metadata{APIVersion: "v2", Name: strings.ReplaceAll(tag, "_", "-"), Version: "1.0.0"}
		path, err := chartutil.Save(&helmchart.Chart{Metadata: metadata}, t.TempDir())
		check(t, err)
		archive, err := os.ReadFile(path)
		check(t, err)
		artifact, err := mutate.AppendLayers(empty.Image, static.NewLayer(archive, "application/vnd.cncf.helm.chart.content.v1.tar+gzip"))
		check(t, err)
		check(t, crane.Push(artifact, host+"/demo:"+tag, crane.WithAuth(&authn.Basic{Username: "me", Password: "opensesame"})))
	}
	return host
}

// logIn gives the user a home with Docker's file, which lacks the registry, and with a login in another file.
func logIn(t *testing.T, host, file string) {
	t.Helper()
	home := t.TempDir()
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR", "DOCKER_CONFIG"} {
		t.Setenv(name, home)
	}
	for _, name := range []string{"HELM_REGISTRY_CONFIG", "HELM_CONFIG_HOME", "REGISTRY_AUTH_FILE"} {
		t.Setenv(name, "")
	}
	check(t, os.WriteFile(filepath.Join(home, "config.json"), []byte("{}"), 0o600))
	check(t, os.MkdirAll(filepath.Dir(filepath.Join(home, file)), 0o700))
	check(t, os.WriteFile(filepath.Join(home, file), fmt.Appendf(nil, `{"auths": {%q: {"username": "me", "password": "opensesame"}}}`, host), 0o600))
}

// pulled returns the name of the chart that the version leads to, or the error.
func pulled(t *testing.T, host, version string) string {
	t.Helper()
	p := plantest.Draw(t, fmt.Sprintf("setup: [{chart: 'oci://%s/demo', version: %q}]", host, version), nil)
	c, err := chart.Open(p, "setup[0]", p.Setup[0].Chart)
	if err != nil {
		return err.Error()
	}
	rendering, err := c.Render(t.Context(), chart.Target{Kubernetes: "1.34.3", Revision: 1}, nil)
	check(t, err)
	return rendering.Name
}

func TestHelmsAndPodmansLoginsAreFoundBesideDockers(t *testing.T) {
	host := privateRegistry(t, "1.0.0")
	for file, want := range map[string]string{"helm/registry/config.json": "1.0.0", "containers/auth.json": "1.0.0", "elsewhere.json": "401 Unauthorized"} {
		logIn(t, host, file)
		got := pulled(t, host, "1.0.0")
		if !strings.Contains(got, want) || strings.Contains(got, "401") != strings.Contains(want, "401") {
			t.Errorf("with a login in %s, got %s", file, got)
		}
	}
}

func TestAVersionMayBeARange(t *testing.T) {
	host := privateRegistry(t, "1.9.0", "1.10.0_b", "1.11.0-rc.1", "2.0.0", "stable")
	logIn(t, host, "config.json")
	for version, want := range map[string]string{"1.x": "1.10.0-b", "stable": "stable", "^3": `none of its 5 tags is a version in the range "^3"`} {
		got := pulled(t, host, version)
		if !strings.HasSuffix(got, want) {
			t.Errorf("%s gives %s, want %s", version, got, want)
		}
	}
}
