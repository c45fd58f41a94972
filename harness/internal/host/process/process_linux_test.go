package process_test

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/tardy/tardy/harness/internal/host/process"
)

func TestNothingOutlivesAContainedProcess(t *testing.T) {
	for name, script := range map[string]string{
		"a new session":                    `setsid sleep 600 & echo $!`,
		"no environment":                   `setsid env -i /bin/sleep 600 & echo $!`,
		"an orphan with a name of its own": `(setsid bash -c 'exec -a ") 1 1" sleep 600' & echo $!)`,
	} {
		t.Run(name, func(t *testing.T) {
			var pid int
			p, err := process.Start(process.Spec{
				Path: "/bin/sh", Args: []string{"-c", script + "; sleep 0.05; exit 3"}, Env: os.Environ(), Contain: true,
				OnLine: func(line string) { pid, _ = strconv.Atoi(line) },
			})
			if err != nil {
				t.Fatal(err)
			}
			exit := p.Wait()
			if exit.Code != 3 || pid == 0 || syscall.Kill(pid, 0) == nil {
				t.Errorf("it %s, and process %d is still there", exit, pid)
			}
		})
	}
}

func TestACommandThatCannotStartIsAnError(t *testing.T) {
	_, err := process.Start(process.Spec{Path: filepath.Join(t.TempDir(), "absent"), Contain: true})
	if !errors.Is(err, syscall.ENOENT) {
		t.Errorf("got %v", err)
	}
}
