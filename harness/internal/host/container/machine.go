package container

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// system holds the patterns of what a machine's programs need in order to run. Of /etc that is only a part, since the
// rest is where a cluster's credentials may be.
var system = []string{
	"/usr", "/bin", "/sbin", "/lib*", "/opt", "/nix/store", "/snap",
	"/etc/alternatives", "/etc/ld.so.*", "/etc/passwd", "/etc/group", "/etc/protocols", "/etc/services", "/etc/localtime",
	"/etc/os-release", "/etc/ssl/certs", "/etc/ssl/*.cnf", "/etc/pki/tls/certs", "/etc/pki/ca-trust", "/etc/ca-certificates",
	"/etc/crypto-policies", "/etc/python*", "/etc/java*", "/etc/perl",
}

// ShowMachine gives a container that has no image the machine's programs and libraries, and the shown paths, all
// read-only and where the machine has them. It leaves out the hidden paths. The container's own mounts must be set.
func (s *Spec) ShowMachine(shown, hidden []string) {
	v := &view{spec: s, kept: []string{"/tmp", s.Dir}}
	for _, m := range s.Mounts {
		v.own = append(v.own, m.Target)
	}
	for _, path := range hidden {
		v.hidden = append(v.hidden, Resolved(path))
	}
	var paths []string
	for _, pattern := range system {
		found, _ := filepath.Glob(pattern) // the patterns are valid
		paths = append(paths, found...)
	}
	for _, path := range shown {
		paths = append(paths, path, Resolved(path))
	}
	slices.Sort(paths)
	s.Links = map[string]string{}
	for i, path := range paths {
		isCovered := slices.ContainsFunc(paths[:i], func(outer string) bool { return outer != "/" && isWithin(path, outer) })
		if path != "/" && !isCovered {
			v.show(path)
		}
	}
}

// view is a container's view of the machine, while it is being put together.
type view struct {
	spec *Spec
	// own holds the targets of the container's own mounts, and kept more paths for which there must be room.
	own, kept, hidden []string
}

// Resolved follows the symbolic links in a path. It returns one that does not exist as it is.
func Resolved(path string) string {
	actual, err := filepath.EvalSymlinks(path)
	if err != nil {
		return path
	}
	return actual
}

func isWithin(path, folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") }

// show mounts the path whole, or else its entries one by one, where something inside it has to be left out or added.
func (v *view) show(path string) {
	actual := Resolved(path)
	isTaken := slices.ContainsFunc(v.own, func(target string) bool { return isWithin(path, target) })
	isHidden := slices.ContainsFunc(v.hidden, func(hidden string) bool { return isWithin(actual, hidden) })
	info, err := os.Stat(path)
	if isTaken || isHidden || err != nil {
		return
	}
	link, _ := os.Readlink(path) // it is empty for anything else
	switch {
	case info.IsDir() && v.hasToChange(path, actual):
		entries, _ := os.ReadDir(path) // what cannot be read is of no use in there either
		for _, entry := range entries {
			v.show(filepath.Join(path, entry.Name()))
		}
	case link != "" && strings.HasPrefix(actual, "/usr/"):
		v.spec.Links[path] = link
	case info.IsDir() || info.Mode().IsRegular():
		v.spec.Mounts = append(v.spec.Mounts, Mount{Source: actual, Target: path, ReadOnly: true})
	}
}

func (v *view) hasToChange(path, actual string) bool {
	isInside := func(other string) bool { return isWithin(other, path) || isWithin(other, actual) }
	return slices.ContainsFunc(slices.Concat(v.own, v.kept, v.hidden), isInside)
}
