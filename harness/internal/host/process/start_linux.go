package process

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"syscall"
)

func attributesFor(c command) (*syscall.SysProcAttr, error) {
	attributes := &syscall.SysProcAttr{Setsid: true, Ptrace: c.StopAfter > 0}
	if c.Namespaces {
		// The user is root inside, or the right to mount would be lost when the shell starts.
		attributes.Cloneflags = syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS
		attributes.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	return attributes, nil
}

// startContained has a reaper start the command. That is this same executable, started again under another name.
func startContained(c command, output *os.File, starter Starter) (child, error) {
	reaper := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{reaperName}, Env: []string{"GOMAXPROCS=1"},
		ExtraFiles: []*os.File{output}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	orders, err := reaper.StdinPipe()
	if err != nil {
		return child{}, fmt.Errorf("making a pipe to the reaper: %w", err)
	}
	reports, err := reaper.StdoutPipe()
	if err != nil {
		return child{}, fmt.Errorf("making a pipe from the reaper: %w", err)
	}
	// Only the text is kept of its errors, so that none is taken for the user's command being unrunnable.
	err = starter.Start(reaper)
	if err != nil {
		return child{}, errors.New("starting the reaper: " + err.Error())
	}
	decoder := gob.NewDecoder(reports)
	var started startReport
	err = gob.NewEncoder(orders).Encode(c)
	if err == nil {
		err = decoder.Decode(&started)
	}
	if err != nil || started.Errno != 0 {
		_ = orders.Close()
		waitFor(reaper)
	}
	if err != nil {
		return child{}, errors.New("talking to the reaper: " + err.Error())
	}
	if started.Errno != 0 {
		return child{}, &fs.PathError{Op: "fork/exec", Path: c.Path, Err: started.Errno}
	}
	wait := func() syscall.WaitStatus {
		var status syscall.WaitStatus
		lost := decoder.Decode(&status)
		own := waitFor(reaper)
		if lost != nil {
			return own // somebody killed the reaper, which ends the program too
		}
		return status
	}
	return child{pid: started.PID, root: reaper.Process.Pid, wait: wait}, nil
}
