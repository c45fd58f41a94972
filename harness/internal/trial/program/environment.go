package program

import (
	"errors"
	"go/build"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/tardy/tardy/harness/internal/host/assets"
	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/host/skip/wire"
	"github.com/tardy/tardy/harness/internal/plan"
)

// toolHomes are where version managers look by default. They must keep working under another HOME.
var toolHomes = map[string]string{
	"PYENV_ROOT": ".pyenv", "ASDF_DATA_DIR": ".asdf", "CARGO_HOME": ".cargo", "RUSTUP_HOME": ".rustup", "PYTHONUSERBASE": ".local",
}

// environment is what the program inherits of Tardy's, plus the trial's.
func (l *Local) environment(own map[string]string) map[string]string {
	env := map[string]string{"GOPATH": build.Default.GOPATH}
	dir, err := os.UserCacheDir()
	if err == nil {
		env["GOCACHE"] = filepath.Join(dir, "go-build")
	}
	dir, err = os.UserConfigDir()
	if err == nil {
		env["GOENV"] = filepath.Join(dir, "go", "env")
	}
	for name, folder := range toolHomes {
		_, err := os.Stat(filepath.Join(os.Getenv("HOME"), folder))
		if err == nil {
			env[name] = filepath.Join(os.Getenv("HOME"), folder)
		}
	}
	maps.Copy(env, plan.Inherited(l.Spec))
	env["HOME"] = l.home
	env["PWD"] = l.world.Plan.FolderOf(l.Spec)
	env["KUBECACHEDIR"] = filepath.Join(l.home, ".kube", "cache")
	env["TMPDIR"] = l.temporary()
	for _, name := range []string{"NO_PROXY", "no_proxy"} {
		env[name] = strings.TrimPrefix(env[name]+",127.0.0.1,localhost", ",")
	}
	if l.broken != nil && l.broken.How == "missing" {
		// With no kubeconfig, kubectl would try localhost:8080, where the user may have a way to a real cluster.
		env["KUBERNETES_MASTER"] = "http://" + l.nowhere.Address()
	}
	if l.remap != nil {
		env["KUBERNETES_SERVICE_HOST"], env["KUBERNETES_SERVICE_PORT"], _ = net.SplitHostPort(l.program.Listener.Address())
	}
	maps.Copy(env, own)
	env["KUBECONFIG"] = l.kubeconfig()
	folders := []string{env["PATH"], filepath.Dir(l.world.Cluster.Kubectl())}
	if assets.PrefersOwnKubectl() && own["PATH"] == "" {
		slices.Reverse(folders)
	}
	env["PATH"] = strings.Trim(strings.Join(folders, ":"), ":")
	return env
}

func (l *Local) command() (process.Spec, error) {
	spec := l.Spec
	env := l.environment(spec.Env)
	command := process.Spec{Path: "/bin/sh", Args: []string{"-c", spec.Run.Shell}, Dir: l.world.Plan.FolderOf(spec), OnLine: l.program.output.line, Remap: l.remap, Contain: true}
	command.Stopped = l.program.AwaitsDebugger()
	command.Starter = l.world.Access.Keeper.Starter(wire.Program)
	for _, name := range slices.Sorted(maps.Keys(env)) {
		command.Env = append(command.Env, name+"="+env[name])
	}
	var err error
	if spec.Run.Shell == "" {
		command.Args = spec.Run.Argv[1:]
		command.Path, err = process.Find(spec.Run.Argv[0], command.Dir, env["PATH"])
	}
	return command, err
}

func isUnrunnable(err error) bool {
	return errors.Is(err, syscall.ENOEXEC) || errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.EACCES) || errors.Is(err, syscall.EINVAL)
}
