package container

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/tardy/tardy/harness/internal/host/process"
)

// supervisor starts the processes of a container, which all end with it.
type supervisor struct {
	spec *Spec
	main int
	// log is kept open, so that /proc/1/fd/1 still has a reader after the program has closed its own output.
	log []*os.File
	// isFirst says that it is process 1, as it is unless the pod shares its processes.
	isFirst bool

	mutex sync.Mutex
	// waiting holds the call that started each process, by its id.
	waiting map[int]waiter
}

// waiter is a call that waits for a process to end.
type waiter struct {
	*call
	leavesChildren bool
}

// passedOn holds the signals that a container sends to its process 1 in order to reach its program.
var passedOn = []os.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGWINCH}

func runContainer(control *net.UnixConn) {
	s := &supervisor{waiting: map[int]waiter{}, isFirst: os.Getpid() == 1}
	received := make(chan os.Signal, len(passedOn))
	signal.Notify(received, passedOn...)
	if s.isFirst {
		go s.passOn(received)
	} else {
		_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // every Linux that can run a container has it
	}
	serve(control, s.handle)
	s.mutex.Lock()
	if s.main == 0 {
		s.exit()
	}
	// From here reap ends the container, so that two do not wait for the same children.
	_ = s.signal(syscall.SIGKILL)
	s.mutex.Unlock()
	select {}
}

// passOn gives the program the signals that it would get as process 1, which are those that it handles.
func (s *supervisor) passOn(received <-chan os.Signal) {
	for one := range received {
		sent := one.(syscall.Signal)
		s.mutex.Lock()
		main := s.main
		s.mutex.Unlock()
		if main != 0 && !isUnhandled(main, sent) {
			_ = syscall.Kill(main, sent) // it may have just ended
		}
	}
}

func (s *supervisor) exit() {
	if !s.isFirst {
		process.EndDescendants()
	}
	syscall.Exit(0)
}

func (s *supervisor) handle(c *call, r request, files []*os.File) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if r.Signal != 0 {
		c.answer(reply{}, s.signal(r.Signal))
		_ = c.Close()
		return
	}
	start := s.startAnother
	if r.Spec != nil {
		start = s.startMain
		s.log = files
	} else {
		defer closeAll(files...)
	}
	pid, err := start(r, files)
	c.answer(reply{PID: pid}, err)
	if err != nil {
		_ = c.Close()
		return
	}
	s.waiting[pid] = waiter{c, r.LeavesChildren}
	if !r.LeavesChildren {
		go s.killWhenAbandoned(c, pid)
	}
}

func (s *supervisor) signal(sent syscall.Signal) error {
	const everyOther = -1
	switch {
	case s.spec.IsLocal:
		return syscall.Kill(-s.main, sent)
	case sent != syscall.SIGKILL && sent != syscall.SIGSTOP && sent != syscall.SIGCONT:
		return syscall.Kill(s.main, sent)
	case s.isFirst:
		return syscall.Kill(everyOther, sent)
	}
	process.SignalDescendants(sent)
	return nil
}

func (s *supervisor) startMain(r request, files []*os.File) (int, error) {
	s.spec = r.Spec
	err := enterRoot(s.spec, r.Stage)
	if err != nil {
		return 0, fmt.Errorf("making a container's file system: %w", err)
	}
	r.Args = s.spec.Args
	start := func() (int, error) { return s.startAnother(r, files) }
	if s.spec.Stopped {
		s.main, err = process.StartStopped(start)
	} else {
		s.main, err = start()
	}
	if err != nil {
		s.main = 0
		return 0, err
	}
	go s.reap()
	return s.main, nil
}

// startAnother gives a pod's process a user namespace of its own, in which it is the container's user. That also leaves
// it without any right to change the mounts. The files are one for all its output, or else end with its three standard ones.
func (s *supervisor) startAnother(r request, files []*os.File) (int, error) {
	path, err := s.find(r.Args[0])
	if err != nil {
		return 0, &UnrunnableError{Cause: err.Error()}
	}
	nothing, err := os.Open(os.DevNull)
	if err != nil {
		return 0, err
	}
	defer nothing.Close()
	attributes := &syscall.SysProcAttr{}
	if !s.spec.IsLocal {
		attributes = asUser(s.spec)
	}
	attributes.Setsid = true
	attributes.Ptrace = r.Spec != nil && r.Spec.Stopped
	attributes.Setctty = r.HasTerminal
	env := s.spec.Env
	if r.HasTerminal && !slices.ContainsFunc(env, func(variable string) bool { return strings.HasPrefix(variable, "TERM=") }) {
		env = append(slices.Clip(env), "TERM=xterm") // as containerd does
	}
	if len(files) == 1 {
		files = []*os.File{nothing, files[0], files[0]}
	}
	standard := files[len(files)-3:]
	pid, err := syscall.ForkExec(path, r.Args, &syscall.ProcAttr{Env: env, Files: []uintptr{standard[0].Fd(), standard[1].Fd(), standard[2].Fd()}, Sys: attributes})
	switch {
	case s.spec.IsLocal && process.IsUnrunnable(err):
		return 0, &UnrunnableError{Cause: fmt.Sprintf("fork/exec %s: %v", path, err)}
	case errors.Is(err, syscall.ENOEXEC):
		return 0, &UnrunnableError{Cause: fmt.Sprintf("%s is not a program for linux/%s", path, runtime.GOARCH)}
	case errors.Is(err, syscall.ENOENT):
		return 0, &UnrunnableError{Cause: path + " needs an interpreter or a loader of libraries that the container lacks"}
	case err != nil:
		return 0, fmt.Errorf("starting %s: %w", path, err)
	}
	return pid, nil
}

func asUser(spec *Spec) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: spec.UID, Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: spec.GID, Size: 1}},
	}
	var groups []uint32
	for _, group := range spec.Groups {
		if group != spec.GID {
			groups = append(groups, uint32(group))
			attributes.GidMappings = append(attributes.GidMappings, syscall.SysProcIDMap{ContainerID: group, HostID: len(groups), Size: 1})
		}
	}
	if len(groups) > 0 {
		attributes.GidMappingsEnableSetgroups = true
		attributes.Credential = &syscall.Credential{Uid: uint32(spec.UID), Gid: uint32(spec.GID), Groups: groups}
	}
	return attributes
}

func (s *supervisor) find(name string) (string, error) {
	for _, variable := range s.spec.Env {
		searched, isPath := strings.CutPrefix(variable, "PATH=")
		if isPath {
			_ = os.Setenv("PATH", searched) // it came from an environment
		}
	}
	return exec.LookPath(name)
}

func (s *supervisor) killWhenAbandoned(c *call, pid int) {
	_, _ = io.Copy(io.Discard, c)
	_ = c.Close()
	_ = syscall.Kill(-pid, syscall.SIGKILL)
}

// reap reports each end that somebody waits for. The container ends with its main process.
func (s *supervisor) reap() {
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, 0, nil)
		s.mutex.Lock()
		w, isAwaited := s.waiting[pid]
		delete(s.waiting, pid)
		if isAwaited {
			w.answer(reply{Status: status}, nil)
			if w.leavesChildren {
				_ = w.Close()
			} else {
				_ = syscall.Kill(-pid, syscall.SIGKILL)
			}
		}
		if pid == s.main {
			s.exit()
		}
		s.mutex.Unlock()
	}
}
