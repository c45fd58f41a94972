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
	"strings"
	"sync"
	"syscall"

	"github.com/tardy/tardy/harness/internal/host/process"
)

// supervisor is the first process of a container. When it ends, Linux kills all the others.
type supervisor struct {
	spec *Spec
	main int

	mutex sync.Mutex
	// waiting holds the call that started each process, by its id.
	waiting map[int]*call
}

func runContainer(control *net.UnixConn) {
	// A program's signal to its first process must not end the helper before it has reported.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT)
	s := &supervisor{waiting: map[int]*call{}}
	serve(control, s.handle)
}

func (s *supervisor) handle(c *call, r request, output *os.File) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if r.Signal != 0 {
		c.answer(reply{}, s.signal(r.Signal))
		_ = c.Close()
		return
	}
	defer output.Close()
	start := s.startAnother
	if r.Spec != nil {
		start = s.startMain
	}
	pid, err := start(r, output)
	c.answer(reply{}, err)
	if err != nil {
		_ = c.Close()
		return
	}
	s.waiting[pid] = c
	go s.killWhenAbandoned(c, pid)
}

func (s *supervisor) signal(sent syscall.Signal) error {
	const everyOther = -1
	if sent == syscall.SIGKILL || sent == syscall.SIGSTOP || sent == syscall.SIGCONT {
		return syscall.Kill(everyOther, sent)
	}
	return syscall.Kill(s.main, sent)
}

func (s *supervisor) startMain(r request, output *os.File) (int, error) {
	s.spec = r.Spec
	err := enterRoot(s.spec, r.Stage)
	if err != nil {
		return 0, fmt.Errorf("making a container's file system: %w", err)
	}
	start := func() (int, error) { return s.startAnother(request{Args: s.spec.Args, Spec: s.spec}, output) }
	if s.spec.Stopped {
		s.main, err = process.StartStopped(1, start)
	} else {
		s.main, err = start()
	}
	if err == nil {
		go s.reap()
	}
	return s.main, err
}

// startAnother gives the process a user namespace of its own, in which it is the container's user. That also leaves it
// without any right to change the mounts.
func (s *supervisor) startAnother(r request, output *os.File) (int, error) {
	path, err := s.find(r.Args[0])
	if err != nil {
		return 0, &UnrunnableError{Cause: err.Error()}
	}
	nothing, err := os.Open(os.DevNull)
	if err != nil {
		return 0, err
	}
	defer nothing.Close()
	pid, err := syscall.ForkExec(path, r.Args, &syscall.ProcAttr{
		Env: s.spec.Env, Files: []uintptr{nothing.Fd(), output.Fd(), output.Fd()},
		Sys: &syscall.SysProcAttr{
			Setsid: true, Cloneflags: syscall.CLONE_NEWUSER, Ptrace: r.Spec != nil && r.Spec.Stopped,
			UidMappings: []syscall.SysProcIDMap{{ContainerID: s.spec.UID, Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{ContainerID: s.spec.GID, Size: 1}},
		},
	})
	switch {
	case errors.Is(err, syscall.ENOEXEC):
		return 0, &UnrunnableError{Cause: fmt.Sprintf("%s is not a program for linux/%s", path, runtime.GOARCH)}
	case errors.Is(err, syscall.ENOENT):
		return 0, &UnrunnableError{Cause: path + " needs an interpreter or a loader of libraries that the container lacks"}
	case err != nil:
		return 0, fmt.Errorf("starting %s: %w", path, err)
	}
	return pid, nil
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
		c := s.waiting[pid]
		delete(s.waiting, pid)
		if c != nil {
			c.answer(reply{Status: status}, nil)
			_ = syscall.Kill(-pid, syscall.SIGKILL)
		}
		if pid == s.main {
			syscall.Exit(0)
		}
		s.mutex.Unlock()
	}
}
