package chart

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	valuesutil "helm.sh/helm/v4/pkg/chart/common/util"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
)

var errTooLarge = fmt.Errorf("its manifests are larger than the limit of %d MiB; split it", input.MaxSize>>20)

// job is what the renderer is asked to do.
type job struct {
	Chart  *Chart
	Target Target
}

func (j job) load() (*helmchart.Chart, error) {
	if j.Chart.Archive != nil {
		return loader.LoadArchive(bytes.NewReader(j.Chart.Archive))
	}
	return loader.Load(j.Chart.Path)
}

func (j job) run(find Finder) reply {
	loaded, err := j.load()
	if err != nil {
		return reply{Unreadable: input.Reason(err)}
	}
	r := &Rendering{
		Release: cmp.Or(j.Chart.Release, loaded.Name()), Namespace: cmp.Or(j.Chart.Namespace, metav1.NamespaceDefault),
		Name: loaded.Name(), Version: loaded.Metadata.Version, AppVersion: loaded.Metadata.AppVersion,
	}
	err = j.check(loaded, r.Release)
	if err == nil {
		err = j.render(loaded, r, find)
	}
	if err != nil {
		return reply{Refusal: err.Error()}
	}
	return reply{Rendering: r}
}

func (j job) check(loaded *helmchart.Chart, release string) error {
	metadata := loaded.Metadata
	if metadata.Type == "library" {
		return errors.New("it is a library chart")
	}
	if metadata.KubeVersion != "" && !j.Target.IsUnknown && !chartutil.IsCompatibleRange(metadata.KubeVersion, j.Target.Kubernetes) {
		return fmt.Errorf("it needs Kubernetes %s, and the trial's is %s; set cluster.kubernetes", metadata.KubeVersion, j.Target.Kubernetes)
	}
	for _, needed := range metadata.Dependencies {
		if !slices.ContainsFunc(loaded.Dependencies(), func(have *helmchart.Chart) bool { return have.Name() == needed.Name }) {
			return fmt.Errorf("its dependency %s is not in its charts folder; run helm dependency build", needed.Name)
		}
	}
	err := chartutil.ValidateReleaseName(release)
	if err != nil {
		return fmt.Errorf("the release %q: %w", release, err)
	}
	return nil
}

func (j job) render(loaded *helmchart.Chart, r *Rendering, find Finder) error {
	scope, err := j.scope(loaded, r)
	if err != nil {
		return err
	}
	looksUp := false
	lookup := func(apiVersion, kind, namespace, name string) (map[string]any, error) {
		looksUp = true
		return find(Lookup{apiVersion, kind, namespace, name})
	}
	files, err := engine.Engine{CustomTemplateFuncs: template.FuncMap{"lookup": lookup}}.RenderWithContext(context.Background(), loaded, scope)
	// Helm begins its message so when a template has called fail or required, perhaps for want of an API.
	r.NeedsCluster = err != nil && j.Target.IsForecast && (looksUp || j.Target.IsUnknown && strings.HasPrefix(err.Error(), "execution error"))
	if err != nil && !r.NeedsCluster {
		return err
	}
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	size := 0
	for _, crd := range r.CRDs {
		size += len(crd.Text)
	}
	for _, text := range files {
		size += len(text)
	}
	if size > input.MaxSize {
		return errTooLarge
	}
	return r.split(files)
}

// scope returns what the templates see. A forecast gets the chart's own CRDs, which Helm installs before it renders.
func (j job) scope(loaded *helmchart.Chart, r *Rendering) (common.Values, error) {
	var values map[string]any
	err := utiljson.Unmarshal(j.Chart.Values, &values)
	if err == nil {
		err = chartutil.ProcessDependencies(loaded, values)
	}
	version, versionErr := common.ParseKubeVersion("v" + j.Target.Kubernetes)
	if err != nil || versionErr != nil {
		return nil, cmp.Or(err, versionErr)
	}
	cluster := common.DefaultCapabilities.Copy()
	cluster.KubeVersion = *version
	cluster.APIVersions = j.Target.APIs
	for _, crd := range loaded.CRDObjects() {
		if j.Target.IsForecast {
			r.CRDs = append(r.CRDs, Document{File: crd.Filename, Text: string(crd.File.Data)})
			cluster.APIVersions = append(cluster.APIVersions, definedIn(crd.Filename, crd.File.Data)...)
		}
	}
	revision := j.Target.Revision
	options := common.ReleaseOptions{Name: r.Release, Namespace: r.Namespace, Revision: revision, IsInstall: revision == 1, IsUpgrade: revision > 1}
	return valuesutil.ToRenderValues(loaded, values, options, cluster)
}

// definedIn returns the APIs of a file of CRDs. It leaves a mistake in the file to whoever reads its objects.
func definedIn(file string, content []byte) []string {
	var apis []string
	documents, _ := input.DecodeManifest(file, content)
	for _, document := range documents {
		crd := &object.Object{}
		if crd.UnmarshalJSON(document.JSON) == nil {
			apis = append(apis, APIsOf(ServedBy(crd))...)
		}
	}
	return apis
}

func (r *Rendering) split(files map[string]string) error {
	hooks, manifests, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	add := func(d Document) {
		d.Digest = fmt.Sprintf("%x", sha256.Sum256([]byte(d.Text)))
		r.Documents = append(r.Documents, d)
	}
	for _, m := range manifests {
		d := Document{File: m.Name, Text: m.Content, Kind: m.Head.Kind}
		if m.Head.Metadata != nil {
			d.Name = m.Head.Metadata.Name
		}
		add(d)
	}
	for _, hook := range hooks {
		d := Document{File: hook.Path, Text: hook.Manifest, Kind: hook.Kind, Name: hook.Name}
		for _, event := range hook.Events {
			d.Events = append(d.Events, event.String())
		}
		add(d)
	}
	return err
}
