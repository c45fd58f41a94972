package skip

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"github.com/tardy/tardy/harness/internal/host/skip/wire"
)

const self = "/proc/self/exe"

// Starter returns what takes the place of a command's Start, to put it and its descendants on the clock. It is nil for
// a nil keeper.
func (k *Keeper) Starter(role wire.Role) func(*exec.Cmd) error {
	if k == nil {
		return nil
	}
	return func(cmd *exec.Cmd) error { return k.start(cmd, role) }
}

// Follow keeps the clock from jumping while data is held up in a TCP connection from Tardy to itself. The tracer finds
// the others by itself, since they have a traced process at one end. It does nothing for a nil keeper.
func (k *Keeper) Follow(connection net.Conn) {
	server, isTCP := connection.RemoteAddr().(*net.TCPAddr)
	if k != nil && isTCP {
		defer k.Hold()()
		_ = k.order(wire.Order{Port: server.AddrPort().Port()}) // Done tells of a tracer that has failed
	}
}

// start starts a joiner, which waits until it is traced and then becomes the command.
func (k *Keeper) start(cmd *exec.Cmd, role wire.Role) error {
	defer k.Hold()()
	joiner, far, err := socketPair()
	if err != nil {
		return err
	}
	defer joiner.Close()
	const firstExtra = 3
	path := cmd.Path
	cmd.Args = append([]string{wire.JoinerName, strconv.Itoa(firstExtra + len(cmd.ExtraFiles)), strconv.Itoa(k.tracer.Process.Pid), path}, cmd.Args...)
	cmd.Path = self
	cmd.ExtraFiles = append(cmd.ExtraFiles, far)
	err = cmd.Start()
	_ = far.Close()
	if err != nil {
		return err
	}
	err = k.join(joiner, wire.Order{PID: cmd.Process.Pid, Role: role})
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // it has only been killed
		return fmt.Errorf("putting %s on the skipping clock: %w", path, err)
	}
	return nil
}

func (k *Keeper) join(joiner io.ReadWriter, order wire.Order) error {
	token := make([]byte, 1)
	_, err := joiner.Read(token)
	if err != nil {
		return fmt.Errorf("waiting for its start: %w", err)
	}
	err = k.order(order)
	if err != nil {
		return err
	}
	_, err = joiner.Write(token)
	if err != nil {
		return fmt.Errorf("letting it go on: %w", err)
	}
	// The socket closes without a word when the command has taken the joiner's place.
	complaint, err := io.ReadAll(joiner)
	if len(complaint) > 0 {
		return errors.New(string(complaint))
	}
	return err
}

func (k *Keeper) order(order wire.Order) error {
	k.joining.Lock()
	defer k.joining.Unlock()
	err := k.orders.Encode(order)
	if err != nil {
		return k.Err()
	}
	select {
	case <-k.ended:
		return k.err
	case answer := <-k.answers:
		if answer.Error != "" {
			return errors.New(answer.Error)
		}
		return nil
	}
}

// socketPair returns Tardy's end, which blocks no thread, and a helper's.
func socketPair() (near, far *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("making a socket for the clock: %w", err)
	}
	syscall.CloseOnExec(ends[0])
	syscall.CloseOnExec(ends[1])
	err = syscall.SetNonblock(ends[0], true)
	return os.NewFile(uintptr(ends[0]), "clock"), os.NewFile(uintptr(ends[1]), "clock"), err
}
