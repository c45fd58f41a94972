package plan

import (
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/scenario"
)

// alwaysInherited are the variables that every local program gets from Tardy. They say who runs it, in which locale,
// and where its tools are, and none of them is a place for credentials.
var alwaysInherited = []string{
	"PATH", "USER", "LOGNAME", "SHELL", "TERM", "TZ", "LANG", "LC_*", "SSL_CERT_FILE", "SSL_CERT_DIR", "NO_PROXY", "no_proxy",
	"GOROOT", "GOPATH", "GOCACHE", "GOMODCACHE", "GOENV", "GOFLAGS", "GOTOOLCHAIN", "JAVA_HOME", "VIRTUAL_ENV", "LD_LIBRARY_PATH",
	"PYENV_ROOT", "PYTHONUSERBASE", "ASDF_DATA_DIR", "CARGO_HOME", "RUSTUP_HOME",
}

// leadsElsewhere are the variables by which clients find a cluster, credentials or a shared cache. A pattern in passEnv
// does not cover them, so that only their exact names do.
var leadsElsewhere = []string{
	"KUBERNETES_SERVICE_*", "KUBERNETES_PORT*", "KUBERNETES_MASTER", "KUBE_CONFIG*", "KUBE_CTX*", "KUBE_HOST*", "KUBE_TOKEN*", "KUBERC*",
	"K8S_AUTH_*", "HELM_KUBE*", "HELM_NAMESPACE", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME",
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // it has been validated
		return matches
	})
}

// Inherited returns the variables of Tardy's environment that a local program gets.
func Inherited(program scenario.Program) map[string]string {
	inherited := map[string]string{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		isPassed := slices.Contains(program.PassEnv, name) || matchesAny(program.PassEnv, name) && !matchesAny(leadsElsewhere, name)
		if isPassed || matchesAny(alwaysInherited, name) {
			inherited[name] = value
		}
	}
	return inherited
}

// Passed returns the variables that one of the programs gets only because of its passEnv.
func (p *Plan) Passed() map[string]string {
	passed := map[string]string{}
	p.EachProgram(func(_, _ string, program scenario.Program) { maps.Copy(passed, Inherited(program)) })
	maps.DeleteFunc(passed, func(name, _ string) bool { return matchesAny(alwaysInherited, name) })
	return passed
}
