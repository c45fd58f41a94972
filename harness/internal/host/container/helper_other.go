//go:build !linux

package container

import (
	"errors"
	"os"
	"os/exec"
)

var errNotLinux = errors.New("only Linux has them")

func startNodeHelper(*os.File) (*exec.Cmd, error) { return nil, errNotLinux }

func replaceSocket(int, *os.File) error { return errNotLinux }
