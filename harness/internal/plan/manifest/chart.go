package manifest

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/chart"
	"github.com/tardy/tardy/harness/scenario"
)

// Release is a chart that Helm is to install. The items that name its place are a forecast of that, made without a cluster.
type Release struct {
	Chart           *chart.Chart
	Name, Namespace string
	Wait            bool
	Helm            int
	// Forecast holds the digest of each document that the templates are expected to give, by Key.
	Forecast map[string]string
	// NeedsCluster says that they could not be rendered without one.
	NeedsCluster bool
	// Generated is how many names had been generated with each prefix before the chart's own.
	Generated map[string]int
}

// InSetup reports whether the setup installs the release, and not a step.
func (r *Release) InSetup() bool { return strings.HasPrefix(r.Chart.Place, Setup) }

// Key is how an object of a forecast is found again in another rendering of the chart.
func Key(kind, name string) string { return kind + "/" + name }

// forecast returns the objects that the chart is expected to bring, given those that come before it.
func forecast(p *plan.Plan, path string, spec *scenario.Chart, earlier Set, releases []*Release, generated nameGenerator) (*Release, []Item, error) {
	c, err := chart.Open(p, path, spec)
	if err != nil {
		return nil, nil, err
	}
	// Of the built-in groups, only this one serves two versions.
	apis := append(chart.APIsOf(object.Builtin()), "autoscaling/v2", "autoscaling/v2/HorizontalPodAutoscaler")
	for item := range earlier.All() {
		if item.GetKind() == object.CRDs.Kind {
			apis = append(apis, chart.APIsOf(chart.ServedBy(item.Object))...)
		}
	}
	target := chart.Target{Kubernetes: p.Cluster.Kubernetes, APIs: apis, Revision: 1, IsForecast: true, IsUnknown: !p.Can(capability.Exclusive)}
	find := func(l chart.Lookup) (map[string]any, error) { return Find(earlier[Setup], l), nil }
	rendering, err := c.Render(context.Background(), target, find)
	isUpgrade := err == nil && isInstalledBefore(p, path, releases, rendering.Namespace, rendering.Release)
	if isUpgrade {
		target.Revision++
		rendering, err = c.Render(context.Background(), target, find)
	}
	if err != nil {
		return nil, nil, err
	}
	r := &Release{
		Chart: c, Name: rendering.Release, Namespace: rendering.Namespace, Wait: spec.Wait, Helm: spec.Helm,
		Forecast: map[string]string{}, NeedsCluster: rendering.NeedsCluster, Generated: maps.Clone(generated),
	}
	events := r.hookEvents(p, isUpgrade)
	var items []Item
	var problems []error
	for _, d := range slices.Concat(rendering.CRDs, r.name(rendering.Documents, generated)) {
		if len(d.Events) > 0 && !slices.ContainsFunc(d.Events, func(event string) bool { return slices.Contains(events, event) }) {
			continue
		}
		found, err := r.itemsOf(d)
		items = append(items, found...)
		problems = append(problems, err)
		for _, item := range found {
			r.expect(d, item.Object)
		}
	}
	return r, items, errors.Join(problems...)
}

// expect adds an object to the forecast, and marks it as Helm will. What is in crds/ has no digest, and gets no mark.
func (r *Release) expect(d chart.Document, o *object.Object) {
	if d.Digest == "" {
		return
	}
	r.Forecast[Key(o.GetKind(), o.GetName())] = d.Digest
	if len(d.Events) == 0 {
		o.SetLabels(labels.Merge(o.GetLabels(), labels.Set{"app.kubernetes.io/managed-by": "Helm"}))
		o.SetAnnotations(labels.Merge(o.GetAnnotations(), labels.Set{"meta.helm.sh/release-name": r.Name, "meta.helm.sh/release-namespace": r.Namespace}))
	}
}

func (r *Release) itemsOf(d chart.Document) ([]Item, error) {
	file := r.Chart.PathOf(d)
	decoded, err := input.DecodeManifest(file+", as rendered", []byte(d.Text))
	problems := []error{err}
	var items []Item
	for _, one := range decoded {
		found, err := fromDocument(input.Document{At: input.Position{File: file}, JSON: one.JSON})
		items = append(items, found...)
		problems = append(problems, err)
	}
	for i := range items {
		items[i].Chart = r.Chart.Place
		items[i].SetNamespace(cmp.Or(items[i].GetNamespace(), r.Namespace))
	}
	return items, errors.Join(problems...)
}

// Named returns the documents, of which those with only a generateName have the names that the forecast gave them.
func (r *Release) Named(documents []chart.Document) []chart.Document {
	generated := nameGenerator{}
	maps.Copy(generated, r.Generated)
	return r.name(documents, generated)
}

// name names the objects that have only a generateName, unless Helm 4 is asked for, which is to refuse them.
func (r *Release) name(documents []chart.Document, generated nameGenerator) []chart.Document {
	documents = slices.Clone(documents)
	for i, d := range documents {
		if d.Name != "" || r.Helm == 4 {
			continue
		}
		items, _ := r.itemsOf(d) // whoever reads its objects reports a mistake
		if len(items) == 1 && items[0].GetName() == "" {
			named := generated.named(items[0].Object)
			text, _ := named.MarshalJSON() // it was read from JSON
			documents[i].Name, documents[i].Text = named.GetName(), string(text)
		}
	}
	return documents
}

// EveryClustersNamespaces are those that a new cluster has.
var EveryClustersNamespaces = []string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic, corev1.NamespaceNodeLease}

// placeInNamespaces takes the charts' cluster-wide objects out of their releases' namespaces, and adds those namespaces
// where nothing defines them. Both need all of the setup to be known.
func placeInNamespaces(set Set, releases []*Release) error {
	catalog := Catalog(object.Builtin(), set)
	for item := range set.All() {
		r, known := catalog.ByKind(item.GroupVersionKind().GroupKind())
		if item.Chart != "" && known && !r.Namespaced {
			item.SetNamespace("")
		}
	}
	for _, r := range releases {
		key := r.Chart.Place
		if r.InSetup() {
			key = Setup
		}
		if slices.Contains(EveryClustersNamespaces, r.Namespace) || Index(set[key], catalog, object.Namespaces.ID("", r.Namespace).Spelled()) >= 0 {
			continue
		}
		namespace, err := object.Namespaces.From(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.Namespace, Labels: labels.Set{"name": r.Namespace}}})
		if err != nil {
			return err
		}
		set[key] = append(set[key], Item{Object: namespace, At: r.Chart.At})
	}
	return nil
}
