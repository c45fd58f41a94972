package container

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// openTerminal returns both ends of a pseudo-terminal. The libraries for this leave the near one blocking, so that
// neither a deadline nor Close would end a read of it.
func openTerminal() (near, far *os.File, err error) {
	near, err = os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		return nil, nil, err
	}
	var number int
	withDescriptor(near, func(descriptor int) {
		number, err = unix.IoctlGetInt(descriptor, unix.TIOCGPTN)
		err = errors.Join(err, unix.IoctlSetPointerInt(descriptor, unix.TIOCSPTLCK, 0))
	})
	if err == nil {
		far, err = os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|unix.O_NOCTTY, 0)
	}
	if err != nil {
		return nil, nil, errors.Join(err, near.Close())
	}
	return near, far, nil
}
