// Package assets finds, and if need be installs, the Kubernetes binaries of the embedded cluster.
package assets

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// The binaries that every source must give.
const (
	APIServer         = "kube-apiserver"
	ControllerManager = "kube-controller-manager"
	Kubectl           = "kubectl"
)

var binaries = []string{APIServer, ControllerManager, Kubectl}

// Set is a folder with all the binaries.
type Set struct {
	Dir string
	// Origin says where it was found, for people.
	Origin string
	// Given says that the user supplied it, so that it may be of any version.
	Given bool
}

// Path returns the path of one binary.
func (s Set) Path(binary string) string { return filepath.Join(s.Dir, binary) }

// Progress is told what is being done, and then details of how far it is.
type Progress func(phase, detail string)

// order says which binaries of which version to install.
type order struct {
	version  string
	binaries []string
}

func (o order) hasServers() bool { return slices.Contains(o.binaries, APIServer) }

// source installs an order's binaries into the folder bin. It may use the folder work as it likes.
type source struct {
	name string
	// unusable says why the source cannot work on this machine, or is "".
	unusable func(order) string
	install  func(ctx context.Context, wanted order, bin, work string, detail func(string)) error
}

var sources = []source{condaForge, officialRelease, goModule}

// CacheDir returns the folder of Tardy's cache, which may not exist yet.
func CacheDir() (string, error) {
	dir := os.Getenv("TARDY_CACHE")
	if dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no cache folder (%w); set TARDY_CACHE to one", err)
	}
	return filepath.Join(dir, "tardy"), nil
}

func cached(version string) (Set, error) {
	cache, err := CacheDir()
	name := fmt.Sprintf("kubernetes-%s-%s-%s", version, runtime.GOOS, runtime.GOARCH)
	return Set{Dir: filepath.Join(cache, name), Origin: "the cache"}, err
}

func missingFrom(dir string, wanted []string) []string {
	var missing []string
	for _, binary := range wanted {
		_, err := exec.LookPath(filepath.Join(dir, binary))
		if err != nil {
			missing = append(missing, binary)
		}
	}
	return missing
}

// Find returns the binaries if they are on this machine already.
func Find(version string) (set Set, found bool, err error) {
	for _, variable := range []string{"TARDY_ASSETS", "KUBEBUILDER_ASSETS"} {
		if os.Getenv(variable) == "" {
			continue
		}
		dir, err := filepath.Abs(os.Getenv(variable))
		missing := missingFrom(dir, binaries)
		if err == nil && len(missing) == 0 {
			return Set{Dir: dir, Origin: variable, Given: true}, true, nil
		}
		// envtest's folder usually has no controller manager, and the user did not set it for us.
		if variable == "TARDY_ASSETS" {
			return Set{}, false, fmt.Errorf("TARDY_ASSETS is %s, which lacks %s; add what is missing, or unset it to have Tardy fetch the binaries",
				dir, strings.Join(missing, ", "))
		}
	}
	set, err = cached(version)
	return set, err == nil && len(missingFrom(set.Dir, binaries)) == 0, err
}

// Ensure returns the binaries, installing them into the cache from the first source that works.
func Ensure(ctx context.Context, version string, progress Progress) (Set, error) {
	set, found, err := Find(version)
	if found || err != nil {
		return set, err
	}
	return obtain(ctx, order{version, binaries}, set, progress)
}

// PrefersOwnKubectl reports whether the user wants the kubectl of the server's version, and not the one on PATH.
func PrefersOwnKubectl() bool { return os.Getenv("TARDY_OWN_KUBECTL") != "" }

// EnsureKubectl returns the path of a kubectl, and installs no server for it.
func EnsureKubectl(ctx context.Context, version string, progress Progress) (string, error) {
	set, found, err := Find(version)
	if !found && err == nil {
		set.Dir += "-" + Kubectl
		set, err = obtain(ctx, order{version, []string{Kubectl}}, set, progress)
	}
	return set.Path(Kubectl), err
}

func obtain(ctx context.Context, wanted order, set Set, progress Progress) (Set, error) {
	version := wanted.version
	unlock, err := Lock(ctx, set.Dir, func() { progress("waiting for another run that is installing the same binaries", "") })
	if err != nil {
		return set, fmt.Errorf("cannot write to the cache (set TARDY_CACHE to a writable folder): %w", err)
	}
	defer unlock()
	if len(missingFrom(set.Dir, wanted.binaries)) == 0 {
		return set, nil
	}
	var causes []string
	for _, s := range sources {
		cause := s.unusable(wanted)
		if cause == "" {
			phase := fmt.Sprintf("getting Kubernetes %s from %s", version, s.name)
			progress(phase, "")
			err := Fill(set.Dir, func(work string) error {
				return install(ctx, s, wanted, set.Dir, work, func(detail string) { progress(phase, detail) })
			})
			if err == nil || ctx.Err() != nil {
				return Set{Dir: set.Dir, Origin: s.name}, context.Cause(ctx)
			}
			cause = err.Error()
			progress(fmt.Sprintf("%s did not work: %s", s.name, cause[:strings.IndexAny(cause+"\n", ";\n")]), "") // without a command's output
		}
		causes = append(causes, fmt.Sprintf("  %s: %s", s.name, cause))
	}
	return set, fmt.Errorf("cannot get Kubernetes %s:\n%s\nFix one of these, or put %s in a folder and set TARDY_ASSETS to it",
		version, strings.Join(causes, "\n"), strings.Join(binaries, ", "))
}

func install(ctx context.Context, s source, wanted order, dir, work string, detail func(string)) error {
	bin := filepath.Join(work, "bin")
	err := os.MkdirAll(bin, 0o755)
	if err != nil {
		return err
	}
	err = s.install(ctx, wanted, bin, work, detail)
	if err != nil {
		return err
	}
	if wanted.hasServers() {
		got, err := Version(ctx, Set{Dir: bin})
		if err != nil {
			return err
		}
		if got != wanted.version {
			return fmt.Errorf("it gave version %s", got)
		}
	}
	missing := missingFrom(bin, wanted.binaries)
	if len(missing) > 0 {
		return fmt.Errorf("it gave no %s", strings.Join(missing, ", "))
	}
	err = os.RemoveAll(dir)
	if err != nil {
		return fmt.Errorf("removing an incomplete entry of the cache: %w", err)
	}
	return os.Rename(bin, dir)
}

// Sources returns the names of those that can work on this machine, in the order in which they are tried, and of the
// others each with its reason.
func Sources() (usable, unusable []string) {
	for _, s := range sources {
		reason := s.unusable(order{binaries: binaries})
		if reason == "" {
			usable = append(usable, s.name)
		} else {
			unusable = append(unusable, s.name+": "+reason)
		}
	}
	return usable, unusable
}

func needs(program string) func(order) string {
	return func(order) string {
		_, err := exec.LookPath(program)
		if err != nil {
			return program + " is not on PATH"
		}
		return ""
	}
}
