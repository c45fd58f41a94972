package helm

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan/chart"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
)

// renderedFunction is all that a template calls in the chart that Helm's action is given.
const renderedFunction = "renderedByTardy"

// render renders the chart for the cluster as it is now, in another process. It returns a chart whose templates only
// stand for the results, since those of the real one could not be stopped here.
func (r *run) render(revision int) (*helmchart.Chart, error) {
	defer r.world.Clock.Hold()()
	defer r.world.Meter.Stall()()
	r.revealCRDsFolder()
	version, err := r.world.Client.Discovery.ServerVersionWithContext(r.ctx)
	if err == nil {
		err = r.mapper.refresh()
	}
	if err != nil {
		return nil, r.abortOn(err)
	}
	apis := slices.Compact(slices.Sorted(slices.Values(chart.APIsOf(r.mapper.resources))))
	target := chart.Target{Kubernetes: strings.TrimPrefix(version.GitVersion, "v"), APIs: apis, Revision: revision}
	rendering, err := r.release.Chart.Render(r.ctx, target, r.find)
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for _, d := range r.release.Named(rendering.Documents) {
		_, inside, _ := strings.Cut(d.File, "/")
		files[inside] += "\n---\n" + r.textOf(d)
	}
	rendered := &helmchart.Chart{Metadata: &helmchart.Metadata{
		APIVersion: helmchart.APIVersionV2, Name: rendering.Name, Version: rendering.Version, AppVersion: rendering.AppVersion,
	}}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		rendered.Templates = append(rendered.Templates, &common.File{Name: name, Data: fmt.Appendf(nil, "{{ %s %q }}", renderedFunction, name)})
	}
	r.config.CustomTemplateFuncs = template.FuncMap{renderedFunction: func(name string) string { return files[name] }}
	return rendered, nil
}

// revealCRDsFolder shows Helm the chart's crds/, which it installs before anything else.
func (r *run) revealCRDsFolder() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, e := range r.early {
		e.isHidden = e.isHidden && (e.item.Chart != r.release.Chart.Place || e.digest != "")
	}
}

// textOf returns what Helm gets of a document. That is nothing if something else takes the object's place. Of a CRD that
// is installed already it is the metadata, since reading and storing the rest would take most of Helm's time.
func (r *run) textOf(d chart.Document) string {
	if r.replaced[member{r.release.Namespace, r.release.Name, manifest.Key(d.Kind, d.Name)}] {
		return ""
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	id := object.CRDs.ID("", d.Name)
	installed := r.early[id]
	if d.Kind != object.CRDs.Kind || installed == nil {
		return d.Text
	}
	if installed.digest != d.Digest || !r.isInstalled(id) {
		installed.digest = "" // from now on it is as Helm writes it
		return d.Text
	}
	brief := &object.Object{Object: map[string]any{"metadata": installed.item.Object.Object["metadata"]}}
	brief.SetGroupVersionKind(installed.item.GroupVersionKind())
	text, _ := brief.MarshalJSON() // it was read from JSON
	return string(text)
}

// find is Helm's lookup. An object that a fault keeps back is found as it is written, so that the fault is about the
// programs and leaves the release as it is in a run without faults.
func (r *run) find(l chart.Lookup) (map[string]any, error) {
	resource, _ := r.world.Mirror.Catalog.ByKind(schema.FromAPIVersionAndKind(l.APIVersion, l.Kind).GroupKind())
	id := resource.ID(l.Namespace, l.Name)
	if !resource.Namespaced {
		id.Namespace = ""
	}
	if (r.applier.IsPutOff(id) || r.world.Omissions.Keeps(id)) && !r.isHidden(id) {
		written := manifest.Find(r.items, l)
		if len(written) > 0 {
			return written, nil
		}
	}
	return engine.NewLookupFunction(r.rest)(l.APIVersion, l.Kind, l.Namespace, l.Name)
}

// discover returns what the server serves, as it would without the faults and with only the CRDs that Helm has got to.
func (r *run) discover() ([]object.Resource, error) {
	resources, _, err := r.world.Client.AllVersions(r.ctx)
	for _, item := range r.items {
		id := object.CRDs.ID("", item.GetName())
		if item.GetKind() == object.CRDs.Kind && r.isInstalled(id) {
			resources = append(resources, chart.ServedBy(item.Object)...)
		}
	}
	return slices.DeleteFunc(resources, func(served object.Resource) bool { return r.isHidden(object.CRDs.ID("", served.Key())) }), r.abortOn(err)
}

// isInstalled reports whether the object exists, or would but for a fault.
func (h *Helm) isInstalled(id object.ID) bool {
	return h.applier.IsPutOff(id) || h.world.Mirror.Get(id) != nil
}

func (h *Helm) isHidden(id object.ID) bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.early[id] != nil && h.early[id].isHidden
}
