package manifest

import (
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// Deleted returns the key, in a Set, of the objects that the step at a path deletes by their manifests.
func Deleted(path string) string { return path + ".delete" }

// readRemovals reads the manifests that steps delete, and checks that those which uninstall know their release.
func readRemovals(p *plan.Plan, set Set, releases []*Release) error {
	var problems []error
	p.EachStep(func(path string, step *scenario.Step) {
		if step.Uninstall != "" {
			_, _, err := Uninstalled(p, path, releases, step.Uninstall)
			problems = append(problems, err)
		}
		if step.DeleteAll == nil || step.DeleteAll.Path == "" {
			return
		}
		items, err := read(p, Deleted(path), scenario.Manifest{Path: step.DeleteAll.Path})
		set[Deleted(path)] = items
		problems = append(problems, err)
		for _, item := range items {
			if item.GetName() == "" {
				problems = append(problems, item.At.Errorf("an object with only a generateName cannot be deleted by its manifest; use objects and selector"))
			}
		}
	})
	return errors.Join(problems...)
}

// Uninstalled returns the release that a step means by NAME or NAMESPACE/NAME. Only a gate can have installed one that
// is not among the releases.
func Uninstalled(p *plan.Plan, path string, releases []*Release, written string) (namespace, name string, err error) {
	var known, namespaces []string
	for _, r := range releases {
		known = append(known, r.Name)
		if r.isMeantBy(written) && !slices.Contains(namespaces, r.Namespace) {
			namespaces = append(namespaces, r.Namespace)
		}
	}
	namespace, name, hasNamespace := strings.Cut(written, "/")
	if !hasNamespace {
		namespace, name = metav1.NamespaceDefault, written
	}
	switch {
	case len(namespaces) == 1:
		return namespaces[0], name, nil
	case len(namespaces) > 1:
		return "", "", p.Errorf(path+".uninstall", "there is a release %s in each of %s; write NAMESPACE/%[1]s", name, strings.Join(namespaces, " and "))
	case !slices.ContainsFunc(p.Steps, scenario.Step.IsGate):
		return "", "", p.Errorf(path+".uninstall", "no chart is installed as %q%s", written, input.Suggest(name, known))
	}
	return namespace, name, nil
}

func (r *Release) isMeantBy(written string) bool {
	return written == r.Name || written == r.Namespace+"/"+r.Name
}

// hookEvents returns those of the release's hooks that the plan may come to run.
func (r *Release) hookEvents(p *plan.Plan, isUpgrade bool) []string {
	events := []string{"pre-install", "post-install"}
	if isUpgrade {
		events = []string{"pre-upgrade", "post-upgrade"}
	}
	p.EachStep(func(_ string, step *scenario.Step) {
		if r.isMeantBy(step.Uninstall) {
			events = append(events, "pre-delete", "post-delete")
		}
	})
	return events
}

// isInstalledBefore reports whether the step at a path finds the release there, and so upgrades it.
func isInstalledBefore(p *plan.Plan, path string, earlier []*Release, namespace, name string) bool {
	wanted := &Release{Namespace: namespace, Name: name}
	isAt := func(place string) bool {
		return slices.ContainsFunc(earlier, func(r *Release) bool {
			return strings.HasPrefix(r.Chart.Place, place) && r.isMeantBy(namespace+"/"+name)
		})
	}
	isThere, atPath := isAt(Setup), false
	p.EachStep(func(at string, step *scenario.Step) {
		if at == path {
			atPath = isThere
		}
		isThere = isAt(at) || isThere && !wanted.isMeantBy(step.Uninstall)
	})
	return atPath
}
