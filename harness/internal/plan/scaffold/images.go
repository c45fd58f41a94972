package scaffold

import (
	"cmp"
	"fmt"
	"go/build"
	"go/parser"
	"go/token"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
)

// usualTools are commands that any machine has, or that Tardy brings.
var usualTools = []string{"sh", "bash", "kubectl", "cp", "sleep", "true"}

// images lists the images of the items, and proposes what is to run in each. It reports whether it had a proposal.
func (d *draft) images(items []manifest.Item) (proposed bool) {
	containers := map[string][]corev1.Container{}
	// anywhere holds the images that some pod runs without needing a real node.
	anywhere := map[string]bool{}
	for _, w := range workloadsOf(items) {
		for _, c := range slices.Concat(w.Pod.Spec.Containers, w.Pod.Spec.InitContainers) {
			containers[images.Name(c.Image)] = append(containers[images.Name(c.Image)], c)
			anywhere[images.Name(c.Image)] = anywhere[images.Name(c.Image)] || !needsNode(w.Pod.Spec)
		}
	}
	if len(containers) == 0 {
		return false
	}
	commands := d.foldersWith(d.isGoCommand)
	names := slices.Sorted(maps.Keys(containers))
	values := map[string]string{}
	for _, name := range names {
		// A command that is named after another image is that one's, even if a container here has its name too.
		free := slices.DeleteFunc(slices.Clone(commands), func(folder string) bool {
			return !d.isNamedAfter(folder, name) && slices.ContainsFunc(names, func(other string) bool { return d.isNamedAfter(folder, other) })
		})
		values[name] = d.proposal(name, containers[name], free, len(containers) == 1)
	}
	runsWithoutNode := slices.ContainsFunc(names, func(name string) bool { return anywhere[name] && values[name] != "" && values[name] != "host" })
	var lines []string
	for _, name := range names {
		value := values[name]
		switch {
		case value != "" && !anywhere[name] && runsWithoutNode:
			d.advice = append(d.advice, fmt.Sprintf("The image %s is left out, since its pods want the node's network, processes or privileges.", name))
			lines = append(lines, fmt.Sprintf("  # %s: %s", quote(name), quote(value)))
		case value == "":
			d.advice = append(d.advice, fmt.Sprintf("Nothing here matches the image %s, so nothing runs in it until you map it in %s.", name, FileName))
			lines = append(lines, fmt.Sprintf("  # %s: pull", quote(name)))
		default:
			proposed = true
			lines = append(lines, fmt.Sprintf("  %s: %s", quote(name), quote(value)))
		}
	}
	d.line("\n# What runs in the pods: go:FOLDER to build a Go command, an executable, host for this machine's own tools, an image's archive, or pull.")
	d.line("%s\n%s", map[bool]string{true: "images:", false: "# images:"}[proposed], strings.Join(lines, "\n"))
	return proposed
}

func needsNode(spec corev1.PodSpec) bool {
	return spec.HostNetwork || spec.HostPID || slices.ContainsFunc(slices.Concat(spec.InitContainers, spec.Containers), func(c corev1.Container) bool {
		return c.SecurityContext != nil && ptr.Deref(c.SecurityContext.Privileged, false)
	})
}

func needsOwnProgram(c corev1.Container) bool {
	return len(c.Command) == 0 || !slices.Contains(usualTools, path.Base(c.Command[0]))
}

// proposal returns a value for images, or "".
func (d *draft) proposal(image string, containers []corev1.Container, commands []string, isOnly bool) string {
	if !slices.ContainsFunc(containers, needsOwnProgram) {
		return "host"
	}
	above := aboveSeveral(containers, commands)
	if above != "" {
		return goImage(above)
	}
	best := d.bestCommand(image, containers[0], commands)
	isManager := d.isKubebuilder() && containers[0].Name == "manager"
	for _, own := range []string{"cmd", "."} {
		if slices.Contains(commands, own) && (isManager || best == "" && isOnly) {
			return goImage(own)
		}
	}
	if best == "" && isManager {
		d.advice = append(d.advice, "Build the manager, now and after each change: make build")
		return "./bin/manager"
	}
	if best == "" && len(commands) == 1 && (isOnly || d.sharesWord(commands[0], image)) {
		best = commands[0]
	}
	if best == "" {
		return ""
	}
	return goImage(best)
}

// aboveSeveral returns the folder that has the commands of containers which run different ones, or "".
func aboveSeveral(containers []corev1.Container, commands []string) string {
	var named []string
	for _, c := range containers {
		i := slices.IndexFunc(commands, func(folder string) bool { return len(c.Command) > 0 && path.Base(folder) == path.Base(c.Command[0]) })
		switch {
		case i < 0 && needsOwnProgram(c):
			return ""
		case i >= 0 && !slices.Contains(named, commands[i]):
			named = append(named, commands[i])
		}
	}
	if len(named) < 2 {
		return ""
	}
	above := path.Dir(named[0])
	if slices.Contains(commands, above) || slices.ContainsFunc(named, func(folder string) bool { return path.Dir(folder) != above }) {
		return ""
	}
	return above
}

func goImage(folder string) string { return "go:" + strings.TrimSuffix("./"+folder, "/.") }

// bestCommand returns the command whose name is the longest ending of the image's, or else is that of the container's
// command or of the container.
func (d *draft) bestCommand(image string, container corev1.Container, commands []string) string {
	best := ""
	for _, folder := range commands {
		if d.isNamedAfter(folder, image) && (best == "" || len(d.commandName(folder)) > len(d.commandName(best))) {
			best = folder
		}
	}
	for _, wanted := range []string{path.Base(cmp.Or(container.Command...)), container.Name} {
		i := slices.IndexFunc(commands, func(folder string) bool { return d.commandName(folder) == wanted })
		if best == "" && i >= 0 {
			best = commands[i]
		}
	}
	return best
}

func (d *draft) isNamedAfter(command, image string) bool {
	return endsInWords(image, d.commandName(command))
}

// sharesWord reports whether the command is named for what the image is named for, as shop-controller is for acme-shop.
func (d *draft) sharesWord(command, image string) bool {
	first, _, _ := strings.Cut(d.commandName(command), "-")
	return endsInWords(image, first)
}

func endsInWords(image, words string) bool { return strings.HasSuffix("-"+path.Base(image), "-"+words) }

// commandName is the name of a command's folder, or of the project for a command at the top or in cmd itself.
func (d *draft) commandName(folder string) string {
	return filepath.Base(filepath.Join(d.folder, strings.TrimSuffix("/"+folder, "/cmd")))
}

func (d *draft) isGoCommand(file string) bool {
	if path.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go") {
		return false
	}
	folder, name := filepath.Split(filepath.Join(d.folder, file))
	isBuilt, _ := build.Default.MatchFile(folder, name) // a file that cannot be read is no command
	parsed, err := parser.ParseFile(token.NewFileSet(), folder+name, nil, parser.PackageClauseOnly)
	return isBuilt && err == nil && parsed.Name.Name == "main"
}
