package program

import (
	"errors"
	"go/build"
	"maps"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/host/assets"
	"github.com/tardy/tardy/harness/internal/host/container"
	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/host/skip/wire"
	"github.com/tardy/tardy/harness/internal/plan"
)

// toolHomes are where version managers look by default. They must keep working under another HOME.
var toolHomes = map[string]string{
	"PYENV_ROOT": ".pyenv", "ASDF_DATA_DIR": ".asdf", "CARGO_HOME": ".cargo", "RUSTUP_HOME": ".rustup", "PYTHONUSERBASE": ".local",
}

// environment is what the program inherits of Tardy's, plus the trial's.
func (l *local) environment() map[string]string {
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
	maps.Copy(env, plan.Inherited(l.spec))
	env["HOME"] = l.home
	env["PWD"] = l.world.Plan.FolderOf(l.spec)
	env["KUBECACHEDIR"] = filepath.Join(l.home, ".kube", "cache")
	env["TMPDIR"] = l.temporary()
	for _, name := range []string{"NO_PROXY", "no_proxy"} {
		env[name] = strings.TrimPrefix(env[name]+",127.0.0.1,localhost", ",")
	}
	if l.broken != nil && l.broken.How == "missing" {
		// With no kubeconfig, kubectl would try localhost:8080, where the user may have a way to a real cluster.
		env["KUBERNETES_MASTER"] = "http://" + l.nowhere.Address()
	}
	if l.spec.InCluster {
		env["KUBERNETES_SERVICE_HOST"], env["KUBERNETES_SERVICE_PORT"], _ = net.SplitHostPort(l.program.Listener.Address())
	}
	maps.Copy(env, l.spec.Env)
	env["KUBECONFIG"] = l.kubeconfig()
	folders := []string{env["PATH"], filepath.Dir(l.world.Cluster.Kubectl())}
	if assets.PrefersOwnKubectl() && l.spec.Env["PATH"] == "" {
		slices.Reverse(folders)
	}
	env["PATH"] = strings.Trim(strings.Join(folders, ":"), ":")
	return env
}

// command returns what the program runs, and with inCluster what it sees where a pod would.
func (l *local) command() (container.Spec, error) {
	run := l.spec.Run
	env := l.environment()
	command := container.Spec{Args: []string{"/bin/sh", "-c", run.Shell}, Dir: l.world.Plan.FolderOf(l.spec), Mounts: l.inCluster, Stopped: l.program.AwaitsDebugger()}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		command.Env = append(command.Env, name+"="+env[name])
	}
	var err error
	if run.Shell == "" {
		command.Args = slices.Clone(run.Argv)
		command.Args[0], err = process.Find(run.Argv[0], command.Dir, env["PATH"])
	}
	return command, err
}

// startProcess also says whether an error is the command's own fault.
func (l *local) startProcess(command container.Spec) (started Running, isUnrunnable bool, err error) {
	onLine := l.output.line
	if runtime.GOOS != "linux" { // where only its process group can be ended with it
		started, err = process.Start(process.Spec{Path: command.Args[0], Args: command.Args[1:], Dir: command.Dir, Env: command.Env, OnLine: onLine})
		return started, process.IsUnrunnable(err), err
	}
	started, err = container.StartLocal(command, filepath.Dir(l.home), l.world.Access.Keeper.Starter(wire.Program), onLine)
	_, isUnrunnable = errors.AsType[*container.UnrunnableError](err)
	return started, isUnrunnable, err
}
