package scaffold

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/scenario"
)

// usualNames are those of a script that is likely to be the one to test, the likeliest first.
var usualNames = []string{"bootstrap", "install", "deploy", "wait"}

// generic takes the manifests that can be read, and as the program a script, their own pods or a Go command.
func (d *draft) generic() {
	var setup []string
	var all []manifest.Item
	entries, _ := os.ReadDir(d.folder) // an unreadable folder gives the bare outline
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() && !slices.Contains([]string{"manifests", "deploy", "k8s", "kubernetes", "config", "crds"}, name) ||
			!entry.IsDir() && filepath.Ext(name) != ".yaml" && filepath.Ext(name) != ".yml" {
			continue
		}
		items, err := d.objects(name)
		foreign := slices.ContainsFunc(items, func(item manifest.Item) bool { return item.GetAPIVersion() == scenario.APIVersion })
		if err == nil && !foreign {
			setup = append(setup, name)
			all = append(all, items...)
		} else if entry.IsDir() {
			first, _, _ := strings.Cut(fmt.Sprint(err), "\n")
			d.advice = append(d.advice, fmt.Sprintf("%s/ is left out of the setup: %s", name, first))
		}
	}
	d.line("\n# What is there before the program starts. Explore makes these late. Remove what the program applies itself.")
	if len(setup) == 0 {
		d.line("# setup:\n#   - manifests/")
	} else {
		d.line("setup:")
	}
	for _, path := range setup {
		d.line("  - %s", quote(path))
	}
	d.program(d.images(all))
}

func (d *draft) program(runsPods bool) {
	const gate = "\n# A gate runs to its end, and its exit status is a claim. A long-running program goes under operators.\nsteps:\n  - name: %s\n    run: [%s]"
	scripts, _ := fs.Glob(os.DirFS(d.folder), "*.sh")
	for _, folder := range []string{"hack", "scripts"} {
		nested, _ := fs.Glob(os.DirFS(d.folder), folder+"/*.sh")
		scripts = append(scripts, nested...)
	}
	// Only a script with such a name is taken, for explore will run it many times.
	for _, word := range usualNames {
		i := slices.IndexFunc(scripts, regexp.MustCompile(`(^|/)`+word+`[^a-zA-Z][^/]*$`).MatchString)
		if i < 0 {
			continue
		}
		command := quote("./" + scripts[i])
		_, err := exec.LookPath(filepath.Join(d.folder, scripts[i]))
		if err != nil {
			command = "sh, " + command
		}
		d.line(gate, word, command)
		d.advice = append(d.advice, "Check that "+scripts[i]+" is the program to test: it will be run many times, with KUBECONFIG set.")
		return
	}
	main := slices.IndexFunc([]string{"main.go", "cmd/main.go"}, d.has)
	switch {
	case runsPods:
	case d.has("Chart.yaml"):
		d.line(gate, "install", "helm, upgrade, --install, release, ., --wait")
	case main >= 0:
		d.line("\n# An operator runs until the trial ends, and is restarted when it exits.\noperators:\n  - name: operator\n    run: [./bin/operator]")
		d.line("    ready: {request: {}} # the steps begin at its first request")
		d.advice = append(d.advice, "Build the operator: go build -o bin/operator "+[]string{".", "./cmd"}[main])
	default:
		d.line(gate, "check", "kubectl, get, namespaces")
		d.advice = append(d.advice, "No program was found here. Put yours in place of the kubectl command in "+FileName+".")
	}
}
