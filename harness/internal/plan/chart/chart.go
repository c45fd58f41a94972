// Package chart renders a Helm chart with Helm's own library, and says in which order helm install would apply it.
package chart

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	valuesutil "helm.sh/helm/v4/pkg/chart/common/util"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// Release is a rendered chart.
type Release struct {
	Name, Namespace string
	// CRDs are the files in crds/, and Resources all other objects that are not hooks, in Helm's order.
	CRDs, Resources []Document
	// PreInstall and PostInstall are the hooks, by their weights.
	PreInstall, PostInstall []Document
}

// Document is what a file of the chart has given.
type Document struct {
	File, Text string
	// Transient says that it is a hook which is deleted once the hooks have succeeded, or before it is created again.
	Transient bool
}

// Render renders the chart at a path of the plan, for a cluster that has the resources.
func Render(p *plan.Plan, path string, spec *scenario.Chart, resources []object.Resource) (*Release, error) {
	values, err := readValues(p, path, spec)
	if err != nil {
		return nil, err
	}
	j := job{Path: p.Path(spec.Path), Release: spec.Release, Namespace: spec.Namespace, Kubernetes: p.Cluster.Kubernetes, Resources: resources}
	if spec.IsRemote() {
		j.Archive, err = pull(spec)
	}
	var done outcome
	if err != nil {
		done.Unreadable = input.Reason(err)
	} else {
		done, err = j.runApart(values)
	}
	switch {
	case done.Unreadable != "":
		return nil, p.Errorf(path, "cannot read the chart %s: %s", spec.Path, done.Unreadable)
	case done.Refusal != "":
		return nil, p.Errorf(path, "the chart %s cannot be installed: %s", spec.Path, done.Refusal)
	case err != nil:
		return nil, fmt.Errorf("rendering the chart %s: %w", spec.Path, err)
	}
	r := done.Release
	for _, documents := range [][]Document{r.CRDs, r.Resources, r.PreInstall, r.PostInstall} {
		for i := range documents {
			_, inside, _ := strings.Cut(documents[i].File, "/")
			documents[i].File = spec.Path + "/" + inside
			if !spec.IsRemote() {
				documents[i].File = p.Path(documents[i].File)
			}
		}
	}
	return r, nil
}

// job is all that it takes to render a chart.
type job struct {
	// The chart is in Archive, or else at Path.
	Path                           string
	Archive                        []byte
	Release, Namespace, Kubernetes string
	Resources                      []object.Resource
}

// outcome has the release, or why the chart cannot be read, or why it cannot be installed.
type outcome struct {
	Release             *Release
	Unreadable, Refusal string
}

func (j job) load() (*helmchart.Chart, error) {
	if j.Archive != nil {
		return loader.LoadArchive(bytes.NewReader(j.Archive))
	}
	return loader.Load(j.Path)
}

func (j job) run(values map[string]any) outcome {
	loaded, err := j.load()
	if err != nil {
		return outcome{Unreadable: input.Reason(err)}
	}
	r := &Release{Name: cmp.Or(j.Release, loaded.Name()), Namespace: cmp.Or(j.Namespace, metav1.NamespaceDefault)}
	err = r.render(loaded, values, j.Kubernetes, j.Resources)
	if err != nil {
		return outcome{Refusal: err.Error()}
	}
	return outcome{Release: r}
}

var errTooLarge = fmt.Errorf("its manifests are larger than the limit of %d MiB; split it", input.MaxSize>>20)

func (r *Release) render(loaded *helmchart.Chart, values map[string]any, kubernetes string, resources []object.Resource) error {
	err := r.check(loaded, kubernetes)
	if err != nil {
		return err
	}
	err = chartutil.ProcessDependencies(loaded, values)
	if err != nil {
		return err
	}
	size := 0
	for _, crd := range loaded.CRDObjects() {
		r.CRDs = append(r.CRDs, Document{File: crd.Filename, Text: string(crd.File.Data)})
		size += len(crd.File.Data)
	}
	if size > input.MaxSize {
		return errTooLarge
	}
	cluster, err := capabilities(kubernetes, slices.Concat(resources, definedBy(r.CRDs)))
	if err != nil {
		return err
	}
	options := common.ReleaseOptions{Name: r.Name, Namespace: r.Namespace, Revision: 1, IsInstall: true}
	scope, err := valuesutil.ToRenderValues(loaded, values, options, cluster)
	if err != nil {
		return err
	}
	files, err := engine.Engine{}.RenderWithContext(context.Background(), loaded, scope)
	if err != nil {
		return err
	}
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	for _, text := range files {
		size += len(text)
	}
	if size > input.MaxSize {
		return errTooLarge
	}
	return r.sort(files)
}

func (r *Release) check(loaded *helmchart.Chart, kubernetes string) error {
	metadata := loaded.Metadata
	if metadata.Type == "library" {
		return errors.New("it is a library chart")
	}
	if metadata.KubeVersion != "" && !chartutil.IsCompatibleRange(metadata.KubeVersion, kubernetes) {
		return fmt.Errorf("it needs Kubernetes %s, and the trial's is %s; set cluster.kubernetes", metadata.KubeVersion, kubernetes)
	}
	for _, needed := range metadata.Dependencies {
		if !slices.ContainsFunc(loaded.Dependencies(), func(have *helmchart.Chart) bool { return have.Name() == needed.Name }) {
			return fmt.Errorf("its dependency %s is not in its charts folder; run helm dependency build", needed.Name)
		}
	}
	err := chartutil.ValidateReleaseName(r.Name)
	if err != nil {
		return fmt.Errorf("the release %q: %w", r.Name, err)
	}
	return nil
}

// definedBy leaves a mistake in a file to whoever reads its objects.
func definedBy(crds []Document) []object.Resource {
	var resources []object.Resource
	for _, file := range crds {
		documents, _ := input.DecodeManifest(file.File, []byte(file.Text))
		for _, document := range documents {
			crd := &object.Object{}
			err := crd.UnmarshalJSON(document.JSON)
			if err == nil {
				resources = append(resources, object.DefinedBy(crd))
			}
		}
	}
	return resources
}

func capabilities(kubernetes string, resources []object.Resource) (*common.Capabilities, error) {
	version, err := common.ParseKubeVersion("v" + kubernetes)
	if err != nil {
		return nil, err
	}
	cluster := common.DefaultCapabilities.Copy()
	cluster.KubeVersion = *version
	// The library's own list has every version that there ever was. This is the one group that serves two.
	cluster.APIVersions = common.VersionSet{"autoscaling/v2", "autoscaling/v2/HorizontalPodAutoscaler"}
	for _, r := range resources {
		api := r.GVR().GroupVersion().String()
		cluster.APIVersions = append(cluster.APIVersions, api, api+"/"+r.Kind)
	}
	return cluster, nil
}

func (r *Release) sort(files map[string]string) error {
	hooks, manifests, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return err
	}
	for _, m := range manifests {
		r.Resources = append(r.Resources, Document{File: m.Name, Text: m.Content})
	}
	slices.SortStableFunc(hooks, func(a, b *releasev1.Hook) int {
		return cmp.Or(cmp.Compare(a.Weight, b.Weight), cmp.Compare(a.Name, b.Name))
	})
	for _, hook := range hooks {
		isPost := slices.Contains(hook.Events, releasev1.HookPostInstall)
		deletes := func(policy releasev1.HookDeletePolicy) bool {
			return hook.Kind != object.CRDs.Kind && slices.Contains(hook.DeletePolicies, policy)
		}
		document := Document{File: hook.Path, Text: hook.Manifest, Transient: deletes(releasev1.HookSucceeded)}
		if isPost {
			r.PostInstall = append(r.PostInstall, document)
		}
		if slices.Contains(hook.Events, releasev1.HookPreInstall) {
			runsAgain := isPost && (hook.Kind == "Job" || hook.Kind == object.Pods.Kind)
			document.Transient = document.Transient || runsAgain
			r.PreInstall = append(r.PreInstall, document)
		}
	}
	return nil
}
