package scaffold

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/scenario"
)

// maxDepth is how many folders down a chart or a Go command is looked for.
const maxDepth = 4

// notOwn matches the folders whose charts and commands are not what the project ships.
var notOwn = regexp.MustCompile(`^([._].*|vendor|node_modules|third_party|testdata|tests?|e2e|examples?|hack|tools|docs?|templates|tardy-out)$`)

// foldersWith returns the folders that hold a file for which the test is true, the shallowest first.
func (d *draft) foldersWith(matches func(file string) bool) []string {
	var found []string
	_ = fs.WalkDir(os.DirFS(d.folder), ".", func(file string, entry fs.DirEntry, err error) error {
		isReadable := err == nil
		switch {
		case !isReadable || file == ".":
		case entry.IsDir() && (notOwn.MatchString(entry.Name()) || strings.Count(file, "/") >= maxDepth):
			return fs.SkipDir
		case !entry.IsDir() && !slices.Contains(found, path.Dir(file)) && matches(file):
			found = append(found, path.Dir(file))
		}
		return nil
	})
	slices.SortStableFunc(found, func(a, b string) int { return cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/")) })
	return found
}

// source is one way in which the project can be installed.
type source struct {
	path    string
	isChart bool
	items   []manifest.Item
	err     error
}

// sources returns the charts, and then the kustomizations, that have a workload or cannot be read.
func (d *draft) sources() []source {
	var all []source
	for _, folder := range d.foldersWith(func(file string) bool { return path.Base(file) == "Chart.yaml" }) {
		isDependency := slices.ContainsFunc(all, func(s source) bool { return path.Dir(folder) == path.Join(s.path, "charts") })
		if !isDependency {
			items, err := d.load(scenario.Manifest{Chart: &scenario.Chart{Path: folder}})
			all = append(all, source{path: folder, isChart: true, items: items, err: err})
		}
	}
	for _, folder := range []string{kubebuilderConfig, ".", "deploy", "manifests", "config", "k8s", "kubernetes"} {
		if d.has(path.Join(folder, "kustomization.yaml")) {
			items, err := d.objects(folder)
			all = append(all, source{path: folder, items: items, err: err})
		}
	}
	all = slices.DeleteFunc(all, func(s source) bool { return s.err == nil && len(workloadsOf(s.items)) == 0 })
	if len(all) == 0 {
		return d.overlays()
	}
	return all
}

// overlays returns the kustomizations anywhere in the project that have a workload: first those that are called the
// default, and then the largest, since the others are likely to be its parts.
func (d *draft) overlays() []source {
	var named, others []source
	for _, folder := range d.foldersWith(func(file string) bool { return path.Base(file) == "kustomization.yaml" }) {
		items, err := d.objects(folder)
		switch {
		case err != nil || len(workloadsOf(items)) == 0:
		case strings.Contains(path.Base(folder), "default"):
			named = append(named, source{path: folder, items: items})
		default:
			others = append(others, source{path: folder, items: items})
		}
	}
	slices.SortStableFunc(others, func(a, b source) int { return cmp.Compare(len(b.items), len(a.items)) })
	return append(named, others...)
}

func workloadsOf(items []manifest.Item) []manifest.Workload {
	return manifest.Workloads(slices.Values(items), object.NewCatalog(object.Builtin()))
}

// usualNamespace returns the namespace that the kustomizations under config install the project in, or "". Its samples are
// likely to count on that, and its webhooks to spare what is in it.
func (d *draft) usualNamespace() string {
	others, _ := fs.Glob(os.DirFS(d.folder), "config/*/kustomization.yaml") // the pattern is valid
	for _, file := range append([]string{kubebuilderConfig + "/kustomization.yaml"}, others...) {
		var found struct{ Namespace string }
		content, _ := os.ReadFile(filepath.Join(d.folder, file)) // one that cannot be read names none
		if yaml.Unmarshal(content, &found) == nil && found.Namespace != "" {
			return found.Namespace
		}
	}
	return ""
}

// installed writes a scenario in which the project's own pods are the programs.
func (d *draft) installed(chosen source, others []source) {
	d.line("\n# What is installed. Add the ConfigMaps and Secrets that it needs, and explore makes them late.\nsetup:")
	if chosen.isChart {
		namespace := "# namespace: demo"
		usual := d.usualNamespace()
		if usual != "" {
			namespace = "namespace: " + quote(usual)
		}
		d.line("  - chart: %s\n    %s\n    # values: [ci-values.yaml]\n    # set: {crds.enabled: true}", quote(chosen.path), namespace)
	} else {
		for _, namespace := range missingNamespaces(chosen.items) {
			d.line("  - {apiVersion: v1, kind: Namespace, metadata: {name: %q}}", namespace)
		}
		d.line("  - %s", quote(chosen.path))
	}
	for _, other := range others {
		d.advice = append(d.advice, fmt.Sprintf("The setup has %s. It could have %s instead.", chosen.path, other.path))
	}
	if chosen.err != nil {
		first, _, _ := strings.Cut(chosen.err.Error(), "\n")
		d.advice = append(d.advice, "The setup cannot be read as it is, so its images are not listed: "+first)
	}
	d.images(chosen.items)
	if !d.samples() {
		d.line("\n# The work to give it, once its workloads are available.\n# steps:\n#   - apply: sample.yaml")
	}
}

// missingNamespaces returns the namespaces that the objects are in, and that neither they nor a new cluster have.
func missingNamespaces(items []manifest.Item) []string {
	isMissing := map[string]bool{}
	for _, item := range items {
		isMissing[item.GetNamespace()] = true
	}
	for _, item := range items {
		if item.GetKind() == object.Namespaces.Kind {
			delete(isMissing, item.GetName())
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(isMissing)), func(name string) bool {
		return name == "" || slices.Contains(manifest.EveryClustersNamespaces, name)
	})
}

// samples writes a step that applies a kubebuilder project's samples, and reports whether there are any.
func (d *draft) samples() bool {
	items, err := d.objects(kubebuilderSamples)
	if err != nil {
		return false
	}
	d.line("\n# The work to give it. The samples have to be valid.\nsteps:\n  - apply: %s", kubebuilderSamples)
	for _, item := range items {
		spec, isWritten := item.Object.Object["spec"]
		if isWritten && spec == nil {
			d.advice = append(d.advice, fmt.Sprintf("The sample %s %s has an empty spec. Fill it in, or name a real sample in %s: explore can only disturb work that it sees.",
				item.GetKind(), item.GetName(), FileName))
		}
	}
	return true
}
