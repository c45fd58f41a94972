package machine

import (
	"fmt"
	"go/build"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/host/assets"
	"github.com/tardy/tardy/harness/internal/host/checkout"
	"github.com/tardy/tardy/harness/internal/host/container"
	"github.com/tardy/tardy/harness/internal/host/engine"
)

// view returns the flags by which a container finds files, variables and addresses as Tardy does here. With ownSystem it
// has this machine's programs too, and else its image's.
func view(ownSystem bool, needed needs, args []string) ([]string, error) {
	here, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	cache, err := assets.CacheDir()
	if err == nil {
		err = os.MkdirAll(cache, 0o755)
	}
	if err != nil {
		return nil, err
	}
	// The root is read-only, so that results in a folder which was not mounted are an error and not lost. The network is
	// that of the engine's machine, which is also the gateway of kind's nodes. A limit of 0 is none, as -1 is, and needs no cgroup.
	flags := []string{"--read-only", "--network=host", "--pids-limit=0", "--workdir=" + here, "--env=" + insideVariable + "=1", "--env=TARDY_CACHE=" + cache}
	flags = append(flags, variables(os.Environ(), ownSystem)...)
	folders := []string{here, cache, os.Getenv("GITHUB_STEP_SUMMARY")}
	if ownSystem {
		return append(flags, wholeMachine("/", append(folders, os.TempDir()))...), nil
	}
	gopath, _, _ := strings.Cut(build.Default.GOPATH, ":")
	folders = slices.Concat(folders, []string{os.Getenv("HOME"), gopath, os.Getenv("GOMODCACHE"), os.Getenv("GOCACHE"), checkout.Root(here)}, pathsIn(args))
	for _, folder := range needed.folders {
		folders = append(folders, folder, checkout.Root(folder))
	}
	// A folder that a virtual machine shares is slow and takes no sockets. But tardy clean has to find a kind cluster there.
	temporary := "/var/tmp"
	if needed.nodes {
		temporary = os.TempDir()
		folders = append(folders, temporary)
	}
	// Docker's config on a Mac names a credential helper that the image lacks, which would fail even an anonymous pull.
	flags = append(flags, "--env=TMPDIR="+temporary, "--env=GOPATH="+gopath, "--env=DOCKER_CONFIG=/var/tmp/docker")
	shared := outermost(slices.DeleteFunc(existing(folders), isImages))
	for _, folder := range []string{"/tmp", "/var/tmp"} {
		if !slices.Contains(shared, folder) {
			flags = append(flags, fmt.Sprintf("--tmpfs=%s:exec,mode=1777", folder))
		}
	}
	return append(flags, binds(shared)...), nil
}

// kernels holds the folders of which a container has its own. Not mounting /run also keeps the engine's socket out.
var kernels = []string{"/proc", "/sys", "/dev", "/run"}

// wholeMachine mounts all the folders in the root, since a gate that missed one of its files would be a finding. The
// user's own rights apply to them. Of the container's own folders it mounts only what is wanted in them.
func wholeMachine(root string, wanted []string) []string {
	var flags []string
	entries, _ := os.ReadDir(root) // without them the container does not start, and says so
	for _, entry := range entries {
		folder := "/" + entry.Name()
		info, err := os.Stat(filepath.Join(root, folder))
		switch {
		case err != nil || !info.IsDir() || slices.Contains(kernels, folder):
		case folder == "/etc": // in which the engine would make the files that it mounts, if one were missing
			flags = append(flags, engine.Bind(folder, folder, "readonly"))
		default:
			flags = append(flags, engine.Bind(folder, folder))
		}
	}
	isMounted := func(folder string) bool { return !slices.Contains(kernels, top(folder)) || folder == top(folder) }
	return append(flags, binds(outermost(slices.DeleteFunc(existing(wanted), isMounted)))...)
}

func top(path string) string { return "/" + strings.Split(path, "/")[1] }

// isImages reports whether a folder of this machine's would cover what an image's programs need.
func isImages(folder string) bool {
	isProgram := slices.Contains([]string{"/bin", "/sbin", "/usr", "/lib", "/lib64", "/etc", "/proc", "/sys", "/dev"}, top(folder))
	return isProgram || slices.Contains([]string{"/", "/var", "/run"}, folder)
}

// pathsIn returns the words of a command line that may be paths outside the current folder.
func pathsIn(args []string) (paths []string) {
	for _, arg := range args {
		for _, word := range append(strings.SplitN(arg, "=", 3), arg) {
			word = strings.TrimPrefix(word, "go:")
			if word != "" && !filepath.IsLocal(word) {
				paths = append(paths, word)
			}
		}
	}
	return paths
}

// existing returns for each path the nearest folder that is there, both as it is written and with its links followed.
func existing(paths []string) (folders []string) {
	for _, folder := range paths {
		if folder == "" {
			continue
		}
		folder, _ = filepath.Abs(folder) // the current folder has been found
		for info, err := os.Stat(folder); err != nil || !info.IsDir(); info, err = os.Stat(folder) {
			folder = filepath.Dir(folder)
		}
		folders = append(folders, folder, container.Resolved(folder))
	}
	return folders
}

// outermost leaves out each folder that another one has in it.
func outermost(folders []string) (outer []string) {
	for _, folder := range slices.Sorted(slices.Values(folders)) {
		if !slices.ContainsFunc(outer, func(other string) bool { return strings.HasPrefix(folder+"/", other+"/") }) {
			outer = append(outer, folder)
		}
	}
	return outer
}

func binds(folders []string) (flags []string) {
	for _, folder := range folders {
		flags = append(flags, engine.Bind(container.Resolved(folder), folder))
	}
	return flags
}

var (
	// setAnew holds the patterns of the variables that have other values in any container.
	setAnew = []string{"TARDY_CACHE", "DOCKER_HOST", "DOCKER_CONTEXT"}
	// ofTheSystem holds those that lead to programs or data of this machine's system, which an image does not have.
	ofTheSystem = []string{
		"PATH", "SHELL", "TMPDIR", "LANG", "LC_*", "LD_*", "SSL_CERT_*", "DOCKER_*", "GOROOT", "GOPATH", "CC", "CXX", "JAVA_HOME", "VIRTUAL_ENV",
		"TARDY_ASSETS", "KUBEBUILDER_ASSETS",
	}
)

// variables passes them by name alone, so that no value shows in a command line. Tardy needs all of them, to keep
// those that are secrets out of its results.
func variables(environment []string, ownSystem bool) (flags []string) {
	leftOut := setAnew
	if !ownSystem {
		leftOut = slices.Concat(setAnew, ofTheSystem)
	}
	for _, entry := range environment {
		name, _, _ := strings.Cut(entry, "=")
		isLeftOut := slices.ContainsFunc(leftOut, func(pattern string) bool {
			matches, _ := path.Match(pattern, name) // the patterns are valid
			return matches
		})
		if name != "" && !isLeftOut {
			flags = append(flags, "--env="+name)
		}
	}
	return flags
}
