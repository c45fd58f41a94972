package machine

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/version"
	"github.com/tardy/tardy/harness/internal/host/engine"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
)

const (
	gate      = "steps: [{run: 'true'}]"
	pods      = "images: {app: host}"
	inCluster = "operators: [{name: o, run: 'true', inCluster: true}]"
	onKind    = "\ncluster: {type: kind}"
	workload  = "operators: [{name: o, workload: deployments/default/o}]" + onKind
)

var (
	can       = func() error { return nil }
	cannot    = func() error { return errors.New("it cannot") }
	linux     = abilities{"linux", "amd64", can, can}
	forbidden = abilities{"linux", "amd64", cannot, cannot}
	intelMac  = abilities{"darwin", "amd64", cannot, cannot}
	appleMac  = abilities{"darwin", "arm64", cannot, cannot}
)

func TestAContainerIsTakenOnlyForWhatItAdds(t *testing.T) {
	for body, want := range map[string][4]bool{
		gate:                   {false, false, false, false},
		pods:                   {false, true, true, true},
		inCluster:              {false, true, true, true},
		gate + "\nclock: skip": {false, false, true, false},
		gate + onKind:          {false, false, false, false},
		workload:               {false, false, true, true},
	} {
		needed := needsOf([]*plan.Plan{plantest.Draw(t, body, nil), plantest.Draw(t, gate, nil)})
		for i, machine := range []abilities{linux, forbidden, intelMac, appleMac} {
			if (machine.lacks(needed) != "") != want[i] {
				t.Errorf("%s on machine %d gives %q", body, i, machine.lacks(needed))
			}
		}
	}
}

// pretend makes this the machine, with an engine of that name, or with "" none. It returns the engine's calls, one to a line.
// The engine's containers exit 3, but for a probe, which passes if its flags match the pattern.
func pretend(t *testing.T, machine abilities, e engine.Engine, probePasses string) func() []string {
	t.Helper()
	actual, folder := thisMachine, t.TempDir()
	thisMachine = machine
	t.Cleanup(func() { thisMachine = actual })
	for name, value := range map[string]string{
		"PATH": folder, "TARDY_CACHE": t.TempDir(), "KIND_EXPERIMENTAL_PROVIDER": "", "TARDY_CONTAINER_IMAGE": "", insideVariable: "",
	} {
		t.Setenv(name, value)
	}
	if e != "" {
		write(t, filepath.Join(folder, string(e)), `#!/bin/sh
case $1 in
-v) echo Docker version 28;;
context) echo unix:///var/run/docker.sock;;
create) echo "$*" >>"$0.log"; case $* in `+probePasses+`*tardy-probe* | *" stat "*) code=0;; *) code=3;; esac; echo $code >"$0.code";;
container) read -r code <"$0.code"; echo "{\"Status\": \"exited\", \"ExitCode\": $code}";;
esac`)
	}
	return func() []string {
		log, _ := os.ReadFile(filepath.Join(folder, string(e)+".log"))
		return slices.Collect(strings.Lines(string(log)))
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755))
	if err != nil {
		t.Fatal(err)
	}
}

// delegate returns all that comes of an invocation, as text.
func delegate(t *testing.T, call Invocation, body string) string {
	t.Helper()
	var said []string
	call.Args, call.Say = []string{"run", "s.yaml"}, func(line string) { said = append(said, line) }
	status, isDone, err := Delegate(t.Context(), call, func() []*plan.Plan { return []*plan.Plan{plantest.Draw(t, body, nil)} })
	return fmt.Sprintf("status %d, done %t, bad input %t: %v %s", status, isDone, input.IsError(err), err, said)
}

func TestWhereAnInvocationRuns(t *testing.T) {
	const here = "done false, bad input false: <nil> []"
	for _, c := range []struct {
		machine    abilities
		engine     engine.Engine
		call       Invocation
		body, want string
	}{
		{linux, engine.Docker, Invocation{Container: Auto}, pods, here},
		{forbidden, engine.Docker, Invocation{Container: Never}, pods, here},
		{forbidden, engine.Docker, Invocation{Container: Auto}, pods, "status 3, done true, bad input false: <nil> [running in the docker container tardy-run-"},
		{linux, engine.Podman, Invocation{Container: Always}, gate, "status 3, done true, bad input false: <nil> [running in the podman container"},
		{forbidden, "", Invocation{Container: Auto}, pods, "done false, bad input false: <nil> [this machine does not let Tardy make"},
		{linux, "", Invocation{Container: Always}, gate, "bad input true: --container=always needs Docker or podman (docker: it is not on PATH;"},
		{linux, engine.Docker, Invocation{Container: Always, Debugs: true}, gate, "bad input true: --debug"},
		{appleMac, engine.Podman, Invocation{Container: Auto}, workload, "only Docker can make a kind cluster"},
	} {
		t.Run(c.want, func(t *testing.T) {
			pretend(t, c.machine, c.engine, "")
			got := delegate(t, c.call, c.body)
			if !strings.Contains(got, c.want) {
				t.Error(got)
			}
		})
	}
	t.Run("in the container", func(t *testing.T) {
		pretend(t, forbidden, engine.Docker, "")
		t.Setenv(insideVariable, "1")
		got := delegate(t, Invocation{Container: Always}, pods)
		if !strings.HasSuffix(got, here) {
			t.Error(got)
		}
	})
}

func TestAContainerGetsOnlyTheRightsThatItsPlansNeed(t *testing.T) {
	for _, c := range []struct{ body, probePasses, want string }{
		{gate, "", ""},
		{gate + onKind, "", "docker.sock"},
		{pods, "", "unconfined"},
		{inCluster, "", "unconfined"},
		{pods, "*SYS_ADMIN", "unconfined SYS_ADMIN"},
	} {
		t.Run(c.want, func(t *testing.T) {
			calls := pretend(t, linux, engine.Docker, c.probePasses)
			outcome := delegate(t, Invocation{Container: Always}, c.body)
			last := calls()[len(calls())-1]
			got := slices.DeleteFunc([]string{"docker.sock", "unconfined", "SYS_ADMIN"}, func(right string) bool { return !strings.Contains(last, right) })
			if strings.Join(got, " ") != c.want || !strings.HasSuffix(last, " run s.yaml\n") {
				t.Errorf("%s: %s", outcome, last)
			}
		})
	}
}

func TestAContainerThatCannotDoItIsAnErrorAndNoStatus(t *testing.T) {
	calls := pretend(t, forbidden, engine.Docker, "never")
	got := delegate(t, Invocation{Container: Auto}, pods)
	if !strings.Contains(got, "done false, bad input false: cannot run in a container: without the engine's profiles") || len(calls()) != 2 {
		t.Errorf("%s after %s", got, calls())
	}
}

func TestDoctorSaysWhichWayAndWhy(t *testing.T) {
	for _, c := range []struct {
		machine abilities
		engine  engine.Engine
		want    string
	}{
		{linux, "", "not needed"},
		{linux, engine.Podman, "--container=always would use podman"},
		{forbidden, "", "are refused, since this machine does not let"},
		{appleMac, engine.Docker, "run in a docker container of the image localhost/tardy-tools:go1."},
	} {
		t.Run(c.want, func(t *testing.T) {
			pretend(t, c.machine, c.engine, "")
			got := diagnoseContainer(t.Context())
			if !strings.Contains(got, c.want) {
				t.Error(got)
			}
		})
	}
}

func TestAwayFromLinuxTardyIsBuiltOnceWithItsOwnVersion(t *testing.T) {
	source := t.TempDir()
	write(t, source+"/go.mod", "module "+module+"\ngo 1.24\n")
	write(t, source+"/harness/internal/base/version/version.go", "package version\nvar release string\nfunc Get() string { return release }\n")
	write(t, source+"/harness/harness.go", "package harness\nimport \""+module+"/harness/internal/base/version\"\nvar Version = version.Get\n")
	write(t, source+"/cmd/tardy/main.go", "package main\nimport \""+module+"/harness\"\nfunc main() { print(harness.Version()) }\n")
	// This engine runs the container's command here, with the source where it was to be mounted.
	fake := filepath.Join(t.TempDir(), "engine")
	write(t, fake, `#!/bin/sh
case $1 in
create)
	while [ "$1" != env ]; do shift; done
	for word; do shift; [ "$word" != /run/tardy-source ] || word=$SOURCE; set -- "$@" "$word"; done
	exec "$@";;
container) echo '{"Status": "exited"}';;
esac`)
	t.Setenv("SOURCE", source)
	t.Setenv("TARDY_CACHE", t.TempDir())
	builds := 0
	for range 2 {
		built, err := (&box{engine: engine.Engine(fake)}).linuxBuild(t.Context(), "darwin", source, func(string) { builds++ })
		if err != nil {
			t.Fatal(err)
		}
		printed, err := exec.Command(built).CombinedOutput()
		if err != nil || string(printed) != version.Get() || builds != 1 {
			t.Errorf("after %d builds it prints %q: %v", builds, printed, err)
		}
	}
}
