package kubelet

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/host/scratch"
	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// machine is what a container without an image sees of this machine, beyond the system's own programs.
type machine struct {
	shown, hidden []string
	path          string
}

// private holds what is hidden in the user's home, should that be among what is shown.
var private = []string{".kube", ".docker", ".config", ".ssh", ".aws", ".azure", ".minikube", ".netrc", ".gnupg"}

func machineOf(w *world.World) machine {
	kubectl := filepath.Dir(w.Cluster.Kubectl())
	m := machine{shown: []string{w.Plan.Folder, kubectl}, hidden: append(scratch.All(), filepath.SplitList(os.Getenv("KUBECONFIG"))...)}
	folders := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(folder string) bool { return !filepath.IsAbs(folder) })
	m.path = strings.Join(append(folders, kubectl), ":")
	for _, folder := range folders {
		m.shown = append(m.shown, installation(folder)...)
	}
	for _, name := range private {
		m.hidden = append(m.hidden, filepath.Join(os.Getenv("HOME"), name))
	}
	for i, hidden := range m.hidden {
		m.hidden[i], _ = filepath.Abs(hidden) // the scenario has been read from the current folder
	}
	return m
}

// installation returns a folder of programs, and what they may need beside it, as those of a virtual environment do.
func installation(folder string) []string {
	paths := []string{folder}
	for _, name := range []string{"lib", "lib64", "libexec", "pyvenv.cfg"} {
		if filepath.Base(folder) == "bin" {
			paths = append(paths, filepath.Join(filepath.Dir(folder), name))
		}
	}
	return paths
}

// needsOf returns the paths that a local build has to see: its files, and what is beside its executable.
func needsOf(build []string) []string {
	files := slices.DeleteFunc(slices.Clone(build), func(word string) bool { return !filepath.IsAbs(word) })
	return append(files, installation(filepath.Dir(build[0]))...)
}

// has reports whether the machine has a command that a container would find.
func (m machine) has(name string) bool { return images.MachineHas(m.path, name) }
