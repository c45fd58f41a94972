//go:build linux && amd64

package tracer

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"strconv"
	"syscall"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"golang.org/x/sys/unix"

	"github.com/tardy/tardy/harness/internal/host/skip/wire"
)

// Supported says that there is a tracer for this system and processor.
const Supported = true

// A helper takes over before main, on the main thread, so that any binary with this package in it can be one.
func init() {
	switch os.Args[0] {
	case wire.TracerName:
		fmt.Fprintln(os.Stderr, runTracer())
		syscall.Exit(1)
	case wire.JoinerName:
		descriptor, _ := strconv.Atoi(os.Args[1])
		tracer, _ := strconv.Atoi(os.Args[2])
		socket := os.NewFile(uintptr(descriptor), "joiner")
		syscall.CloseOnExec(descriptor)
		fmt.Fprint(socket, runJoiner(socket, tracer, os.Args[3], os.Args[4:]))
		syscall.Exit(1)
	}
}

// runJoiner waits until it is traced, and then becomes the command. It returns only an error.
func runJoiner(socket *os.File, tracer int, path string, args []string) error {
	_ = unix.Prctl(unix.PR_SET_PTRACER, uintptr(tracer), 0, 0, 0) // which fails where there is no Yama to ask for it
	token := make([]byte, 1)
	_, err := socket.Write(token)
	if err == nil {
		_, err = socket.Read(token)
	}
	if err != nil {
		return err
	}
	policy := seccomp.Policy{DefaultAction: seccomp.ActionAllow, Syscalls: []seccomp.SyscallGroup{trapped()}}
	err = seccomp.LoadFilter(seccomp.Filter{NoNewPrivs: true, Policy: policy})
	if err != nil {
		return err
	}
	return syscall.Exec(path, args, os.Environ())
}

// MayCopyDescriptors tries pidfd_getfd, which the usual profiles of containers refuse although they allow ptrace.
func MayCopyDescriptors() error {
	file, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer file.Close()
	return withFile(os.Getpid(), int(file.Fd()), func(int) {})
}

// runTracer returns only an error. When Tardy has gone it exits, and Linux then kills all that it traces.
func runTracer() error {
	page, err := wire.Map(os.NewFile(wire.PageDescriptor, "page"))
	if err != nil {
		return err
	}
	t := &tracer{
		page: page, tardy: os.Getppid(), questions: os.NewFile(wire.QuestionDescriptor, "questions"), reports: gob.NewEncoder(os.Stdout),
		orders: make(chan wire.Order, 1), threads: map[int]*thread{}, processes: map[int]*process{}, noted: map[string]bool{},
	}
	t.vdso, err = readVDSO()
	if err != nil {
		return fmt.Errorf("reading the vDSO: %w", err)
	}
	t.alarm, err = newAlarm()
	if err != nil {
		return fmt.Errorf("making a timer: %w", err)
	}
	t.timerFiles, err = newTimerFiles()
	if err != nil {
		return fmt.Errorf("making an epoll instance: %w", err)
	}
	t.fileTimes, err = newFileTimes()
	if err != nil {
		return fmt.Errorf("making a file in memory: %w", err)
	}
	t.networks, err = newNetworks()
	if err != nil {
		return fmt.Errorf("listing TCP sockets, for which the kernel needs its tcp_diag module: %w", err)
	}
	go t.readOrders()
	return t.run()
}

func (t *tracer) readOrders() {
	decoder := gob.NewDecoder(os.Stdin)
	for {
		var order wire.Order
		err := decoder.Decode(&order)
		if err != nil {
			syscall.Exit(0)
		}
		t.orders <- order
		t.alarm.ring()
	}
}

// AwaitTrouble returns when a tracer, which is a child of this process, has ended or been stopped. It does not reap it.
func AwaitTrouble(pid int) (wasStopped bool) {
	const stopped = 5 // CLD_STOPPED
	for {
		var info unix.Siginfo
		err := unix.Waitid(unix.P_PID, pid, &info, unix.WEXITED|unix.WSTOPPED|unix.WNOWAIT, nil)
		if !errors.Is(err, unix.EINTR) {
			return info.Code == stopped
		}
	}
}
