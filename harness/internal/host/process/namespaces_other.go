//go:build !linux

package process

import (
	"errors"
	"syscall"
)

func newNamespaces(*syscall.SysProcAttr) error { return errors.New("only Linux has them") }
