package container

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/host/scratch"
)

// StartLocal starts a local program on Linux. Without mounts it needs no namespace, and only ends with all that it has
// started. With mounts it is root, and has a root folder of its own, built in the stage, in which all else is a link to
// the machine's. Of the spec only Args, Env, Dir, Mounts and Stopped apply.
func StartLocal(spec Spec, stage string, starter process.Starter, onLine func(string)) (*Container, error) {
	spec.IsLocal = true
	if len(spec.Mounts) > 0 {
		spec.linkMachine()
	}
	control, far, err := socketPair(syscall.SOCK_SEQPACKET)
	if err != nil {
		return nil, err
	}
	helper, err := startLocalHelper(far, len(spec.Mounts) > 0, starter)
	_ = far.Close()
	if err != nil {
		_ = control.Close()
		return nil, fmt.Errorf("starting a helper process: %w", err)
	}
	c := &Container{control: control, pid: helper.Process.Pid, done: make(chan struct{})}
	started, err := c.launch(request{Spec: &spec, Stage: stage}, os.Pipe, onLine)
	if err != nil {
		_ = control.Close()
		_ = helper.Wait() // it has said what was wrong
		return nil, err
	}
	c.main = started.pid
	// The helper ends the program when Tardy ends. This is for when something kills the helper too.
	forget := process.KillAtExit(c.main)
	go func() {
		defer close(c.done)
		defer control.Close()
		if helper.Wait() != nil {
			_ = syscall.Kill(-c.main, syscall.SIGKILL)
		}
		forget()
		started.outputs[0].Drain()
		c.exit = started.wait()
	}()
	return c, nil
}

// machineRoot is where a local program with mounts has the machine's root folder.
const machineRoot = "/.host"

// linkMachine adds a link for each of the machine's files that lies beside the way to a mount.
func (s *Spec) linkMachine() {
	s.Mounts = append(slices.Clip(s.Mounts), Mount{Source: "/", Target: machineRoot})
	s.Links = map[string]string{}
	for _, m := range s.Mounts {
		for folder := m.Target; folder != "/"; {
			folder = filepath.Dir(folder)
			actual := Resolved(folder)
			entries, _ := os.ReadDir(actual) // the machine need not have it
			for _, entry := range entries {
				path := filepath.Join(folder, entry.Name())
				if !slices.ContainsFunc(s.Mounts, func(m Mount) bool { return isWithin(m.Target, path) }) {
					s.Links[path] = filepath.Join(machineRoot, actual, entry.Name())
				}
			}
		}
	}
}

// CanMount says why a local program cannot be given mounts on this machine, or is nil.
var CanMount = sync.OnceValue(func() error {
	folder, err := scratch.New()
	if err != nil {
		return err
	}
	spec := Spec{Args: []string{"/bin/sh", "-c", ":"}, Dir: "/", Mounts: []Mount{{Source: folder.Path, Target: "/var/run/tardy"}}}
	started, err := StartLocal(spec, folder.Path, nil, func(string) {})
	if err == nil {
		started.Wait()
	} else {
		err = fmt.Errorf("this machine does not allow unprivileged mount namespaces (%w); on Ubuntu allow them with "+
			"sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0", err)
	}
	return cmp.Or(err, folder.Remove())
})
