package container_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"

	"github.com/tardy/tardy/harness/internal/host/container"
)

// script starts a local shell, and returns its output as well.
func script(t *testing.T, text string, mounts ...container.Mount) (*container.Container, <-chan string) {
	t.Helper()
	lines := make(chan string, 100)
	spec := container.Spec{Args: []string{"/bin/sh", "-c", text}, Env: os.Environ(), Dir: t.TempDir(), Mounts: mounts}
	started, err := container.StartLocal(spec, t.TempDir(), nil, func(line string) { lines <- line })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(started.Kill)
	return started, lines
}

func TestNothingOutlivesALocalProgram(t *testing.T) {
	for name, daemon := range map[string]string{
		"a new session":                    `setsid sleep 600 & echo $!`,
		"no environment":                   `setsid env -i /bin/sleep 600 & echo $!`,
		"an orphan with a name of its own": `(setsid bash -c 'exec -a ") 1 1" sleep 600' & echo $!)`,
	} {
		t.Run(name, func(t *testing.T) {
			started, lines := script(t, daemon+"; sleep 0.05; exit 3")
			exit := started.Wait()
			pid, _ := strconv.Atoi(<-lines)
			if exit.Code != 3 || pid == 0 || syscall.Kill(pid, 0) == nil {
				t.Errorf("it %s, and process %d is still there", exit, pid)
			}
		})
	}
}

func TestKillingALocalProgramEndsItsDaemons(t *testing.T) {
	started, lines := script(t, "setsid sleep 600 & echo $!; wait")
	pid, _ := strconv.Atoi(<-lines)
	started.Kill()
	if started.Wait().Signal != "SIGKILL" || syscall.Kill(pid, 0) == nil || started.Signal(syscall.SIGTERM) {
		t.Errorf("it %s, and either it or process %d is still there", started.Wait(), pid)
	}
}

func TestASignalReachesALocalProgramsProcessGroup(t *testing.T) {
	started, lines := script(t, `trap : TERM; sh -c 'trap "exit 7" TERM; echo $PPID; while :; do sleep 0.05; done'; exit $?`)
	own := <-lines
	if own != strconv.Itoa(started.PID()) || !started.Signal(syscall.SIGTERM) || started.Wait().Code != 7 {
		t.Errorf("its id is %s and is given as %d, and it %s", own, started.PID(), started.Wait())
	}
}

func TestACommandThatCannotStartIsAnError(t *testing.T) {
	text := filepath.Join(t.TempDir(), "text")
	err := os.WriteFile(text, []byte("no program\n"), 0o755)
	if err != nil {
		t.Fatal(err)
	}
	for _, command := range []string{text, text + "-absent"} {
		_, err = container.StartLocal(container.Spec{Args: []string{command}, Dir: "/"}, t.TempDir(), nil, func(string) {})
		_, isUnrunnable := errors.AsType[*container.UnrunnableError](err)
		if !isUnrunnable {
			t.Errorf("%s gives %v", command, err)
		}
	}
}

func TestALocalProgramHasItsMountsAndAllOfTheMachine(t *testing.T) {
	if container.CanMount() != nil {
		t.Skip(container.CanMount())
	}
	source, machine := t.TempDir(), t.TempDir()
	err := errors.Join(os.WriteFile(filepath.Join(source, "key"), []byte("mounted\n"), 0o644), os.Mkdir(filepath.Join(machine, "beside"), 0o755))
	if err != nil {
		t.Fatal(err)
	}
	target := filepath.Join(machine, "absent", "certs")
	started, lines := script(t, fmt.Sprintf("cat %s/key /var/run/tardy-test/key; id -u; echo written > %s/beside/file", target, machine),
		container.Mount{Source: source, Target: target}, container.Mount{Source: source, Target: "/var/run/tardy-test"})
	if started.Wait().Code != 0 {
		t.Fatalf("it %s after %q", started.Wait(), <-lines)
	}
	got := []string{<-lines, <-lines, <-lines}
	written, _ := os.ReadFile(filepath.Join(machine, "beside", "file"))
	if !slices.Equal(got, []string{"mounted", "mounted", "0"}) || string(written) != "written\n" {
		t.Errorf("it printed %q, and the machine has %q of what it wrote", got, written)
	}
	_, err = os.Stat(filepath.Dir(target))
	if err == nil {
		t.Error("the way to its mount was made on the machine")
	}
}
