package manifest

import (
	"cmp"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/chart"
	"github.com/tardy/tardy/harness/scenario"
)

// charts lays the setup's charts out in waves, one chart after another.
type charts struct {
	plan *plan.Plan
	wave int
	// namespaces holds an object for the namespace of each release, and rendered all of the charts' own.
	namespaces, rendered []Item
}

func (c *charts) add(path string, spec *scenario.Chart, catalog *object.Catalog) ([]Item, error) {
	release, err := chart.Render(c.plan, path, spec, catalog.All(func(object.Resource) bool { return true }))
	if err != nil {
		return nil, err
	}
	crds, crdsErr := c.addPlain(release, release.CRDs)
	before, beforeErr := c.addHooks(release, release.PreInstall)
	resources, resourcesErr := c.addPlain(release, release.Resources)
	for i := range resources {
		markReleased(resources[i].Object, release)
		resources[i].Awaited = spec.Wait && resources[i].GetKind() != jobKind
	}
	if spec.Wait || len(release.PostInstall) > 0 {
		c.wave++
	}
	after, afterErr := c.addHooks(release, release.PostInstall)
	items := slices.Concat(crds, before, resources, after)
	c.rendered = append(c.rendered, items...)
	namespace, err := object.Namespaces.From(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: release.Namespace, Labels: labels.Set{"name": release.Namespace}}})
	c.namespaces = append(c.namespaces, Item{Object: namespace, At: c.plan.At(path)})
	return items, errors.Join(crdsErr, beforeErr, resourcesErr, afterErr, err)
}

func (c *charts) addPlain(release *chart.Release, documents []chart.Document) ([]Item, error) {
	var items []Item
	var problems []error
	for _, document := range documents {
		decoded, err := input.DecodeManifest(document.File+", as rendered", []byte(document.Text))
		problems = append(problems, err)
		for _, one := range decoded {
			found, err := fromDocument(input.Document{At: input.Position{File: document.File}, JSON: one.JSON})
			items = append(items, found...)
			problems = append(problems, err)
		}
	}
	for i := range items {
		items[i].Wave = c.wave
		items[i].SetNamespace(cmp.Or(items[i].GetNamespace(), release.Namespace))
	}
	return items, errors.Join(problems...)
}

// addHooks ends a wave with each Job and each Pod, since Helm waits for those.
func (c *charts) addHooks(release *chart.Release, hooks []chart.Document) ([]Item, error) {
	var items []Item
	var transient []int
	var problems []error
	for _, hook := range hooks {
		found, err := c.addPlain(release, []chart.Document{hook})
		problems = append(problems, err)
		for _, item := range found {
			item.Awaited = item.GetKind() == jobKind || item.GetKind() == object.Pods.Kind
			if item.Awaited {
				c.wave++
			}
			if hook.Transient {
				transient = append(transient, len(items))
			}
			items = append(items, item)
		}
	}
	if len(transient) > 0 && !items[len(items)-1].Awaited {
		c.wave++
	}
	for _, i := range transient {
		items[i].DeletedAt = c.wave
	}
	return items, errors.Join(problems...)
}

const releaseAnnotation = "meta.helm.sh/release-name"

// IsReleased reports whether the object is one of a chart's own, and no hook.
func IsReleased(o *object.Object) bool { return o.GetAnnotations()[releaseAnnotation] != "" }

func markReleased(o *object.Object, release *chart.Release) {
	o.SetLabels(labels.Merge(o.GetLabels(), labels.Set{"app.kubernetes.io/managed-by": "Helm"}))
	o.SetAnnotations(labels.Merge(o.GetAnnotations(), labels.Set{
		releaseAnnotation: release.Name, "meta.helm.sh/release-namespace": release.Namespace,
	}))
}

var everyClustersNamespaces = []string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic, corev1.NamespaceNodeLease}

// complete does what needs all of the setup to be known.
func (c *charts) complete(set Set) {
	catalog := Catalog(object.Builtin(), set)
	for _, item := range c.rendered {
		r, known := catalog.ByKind(item.GroupVersionKind().GroupKind())
		if known && !r.Namespaced {
			item.SetNamespace("")
		}
	}
	c.followDefinitions(set[Setup])
	for _, namespace := range c.namespaces {
		name := namespace.GetName()
		i := Index(set[Setup], catalog, object.Namespaces.ID("", name).Spelled())
		if i >= 0 {
			set[Setup][i].Wave = 0
		} else if !slices.Contains(everyClustersNamespaces, name) {
			set[Setup] = append(set[Setup], namespace)
		}
	}
}

// followDefinitions puts an object off until the wave that brings its CRD.
func (c *charts) followDefinitions(setup []Item) {
	waves := map[schema.GroupKind]int{}
	for _, item := range c.rendered {
		if item.GetKind() == object.CRDs.Kind {
			waves[schema.GroupKind{Group: object.Text(item.Object, "spec", "group"), Kind: object.Text(item.Object, "spec", "names", "kind")}] = item.Wave
		}
	}
	for i, item := range setup {
		setup[i].Wave = max(item.Wave, waves[item.GroupVersionKind().GroupKind()])
	}
}
