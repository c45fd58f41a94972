package process

import (
	"os"
	"syscall"
)

// newNamespaces maps the user to root inside, or the right to mount would be lost when the shell starts.
func newNamespaces(attributes *syscall.SysProcAttr) error {
	attributes.Cloneflags = syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS
	attributes.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
	attributes.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	return nil
}
