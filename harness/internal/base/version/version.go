// Package version tells which release of Tardy this is.
package version

import "runtime/debug"

const module = "github.com/tardy/tardy"

// release is set by the linker in a release's build.
var release string

// Get returns the version, also where Tardy is a library in another program.
func Get() string {
	if release != "" {
		return release
	}
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "(devel)"
	}
	for _, m := range append(info.Deps, &info.Main) {
		if m.Path == module && m.Version != "" {
			return m.Version
		}
	}
	return "(devel)"
}
