//go:build !linux

package process

import (
	"errors"
	"os"
	"syscall"
)

func attributesFor(c command) (*syscall.SysProcAttr, error) {
	if c.Namespaces {
		return nil, errors.New("only Linux has user namespaces")
	}
	return &syscall.SysProcAttr{Setsid: true}, nil
}

// startContained can only rely on the process group here.
func startContained(c command, output *os.File, starter Starter) (child, error) {
	return startDirectly(c, output, starter)
}

// FirstChild is known only on Linux.
func FirstChild(int) int { return 0 }
