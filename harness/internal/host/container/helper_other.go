//go:build !linux

package container

import (
	"errors"
	"os"
	"os/exec"

	"github.com/tardy/tardy/harness/internal/host/process"
)

var errNotLinux = errors.New("only Linux has them")

func startNodeHelper(*os.File, int, process.Starter) (*exec.Cmd, error) { return nil, errNotLinux }

func startLocalHelper(*os.File, bool, process.Starter) (*exec.Cmd, error) { return nil, errNotLinux }

func openTerminal() (near, far *os.File, err error) { return nil, nil, errNotLinux }

func replaceSocket(int, *os.File) error { return errNotLinux }
