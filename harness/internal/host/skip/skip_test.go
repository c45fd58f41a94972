//go:build linux && amd64

package skip_test

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"golang.org/x/sys/unix"

	"github.com/tardy/tardy/harness/internal/base/clock"
	"github.com/tardy/tardy/harness/internal/host/skip"
	"github.com/tardy/tardy/harness/internal/host/skip/wire"
)

// TestMain lets this executable be a program on the clock. One exits 0 if the clock was right, and else says what was not.
func TestMain(m *testing.M) {
	if os.Args[0] != "program" {
		os.Exit(m.Run())
	}
	err := programs[os.Args[1]](os.Args[2:])
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

var programs = map[string]func(args []string) error{
	"wait": waitInOneWay, "mix": mix, "serve": serveInherited, "dial": dialAndRead, "oversleep": oversleep,
	"stall": stall, "accept late": acceptLate, "leave unread": leaveUnread, "time out": timeOutOnSocket, "bind again": bindAgain,
	"ask stranger": askStranger, "block": blockTheOnlyProcessor,
	"check availability": checkAvailability, "write files": writeFiles, "set times": setTimes, "use timer": func(args []string) error { return timerUses[args[0]]() },
}

type bench struct {
	*skip.Keeper
	t     *testing.T
	notes chan string
	stop  func()
}

func newBench(t *testing.T) *bench {
	if skip.Available() != nil {
		t.Skip(skip.Available())
	}
	keeper, err := skip.Start(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(keeper.Stop)
	b := &bench{Keeper: keeper, t: t, notes: make(chan string, 10)}
	b.stop = keeper.Run(func(note string) { b.notes <- note })
	return b
}

func program(args ...string) *exec.Cmd {
	self, _ := os.Executable() // the start fails without it
	return &exec.Cmd{Path: self, Args: append([]string{"program"}, args...)}
}

// start returns the function that waits for the command to succeed.
func (b *bench) start(cmd *exec.Cmd) (wait func()) {
	b.t.Helper()
	output := &bytes.Buffer{}
	cmd.Stdout = output
	cmd.Stderr = output
	err := b.Starter(wire.Program)(cmd)
	if err != nil {
		b.t.Fatal(err)
	}
	return func() {
		b.t.Helper()
		err := cmd.Wait()
		if err != nil {
			b.t.Errorf("%v: %v: %s", cmd.Args[4:], err, output)
		}
	}
}

// checkAvailability refuses itself pidfd_getfd, as the usual profiles of containers do.
func checkAvailability([]string) error {
	policy := seccomp.Policy{DefaultAction: seccomp.ActionAllow, Syscalls: []seccomp.SyscallGroup{{Action: seccomp.ActionErrno, Names: []string{"pidfd_getfd"}}}}
	check(seccomp.LoadFilter(seccomp.Filter{NoNewPrivs: true, Flag: seccomp.FilterFlagTSync, Policy: policy}))
	return skip.Available()
}

func TestItIsNotAvailableWithoutCopiesOfDescriptors(t *testing.T) {
	newBench(t)
	said, _ := program("check availability").CombinedOutput() // it is meant to fail
	if !strings.Contains(string(said), "--cap-add SYS_PTRACE") {
		t.Errorf("it said %q", said)
	}
}

func TestEachWayToWaitEndsOnTime(t *testing.T) {
	b := newBench(t)
	for name := range ways {
		b.start(program("wait", name))()
	}
	if len(b.notes) > 0 {
		t.Error(<-b.notes)
	}
}

func TestTheShellsToolsFollowIt(t *testing.T) {
	b := newBench(t)
	b.start(exec.Command("/bin/sh", "-ec", `
began=$(date +%s)
for i in 1 2 3; do sleep 1000; done
timeout 3000 sleep 99999 || test $? = 124
took=$(($(date +%s) - began))
echo "took $took"
test $took -ge 6000 -a $took -lt 7000`))()
}

func TestTardysTimersFireInOrderAndNotEarly(t *testing.T) {
	c := newBench(t).Clock()
	fired := make(chan time.Duration)
	for _, length := range []time.Duration{3 * time.Hour, time.Hour, 2 * time.Hour} {
		c.AfterFunc(length, func() { fired <- length })
	}
	c.AfterFunc(time.Minute, func() { fired <- 0 })()
	for _, want := range []time.Duration{time.Hour, 2 * time.Hour, 3 * time.Hour} {
		got := <-fired
		if got != want || c.Now() < want {
			t.Errorf("the timer of %s fired at %s; want that of %s", got, c.Now(), want)
		}
	}
}

func TestAHoldKeepsTheRealPace(t *testing.T) {
	b := newBench(t)
	release := b.Hold()
	wait := b.start(exec.Command("sleep", "9999"))
	time.Sleep(100 * time.Millisecond)
	if b.Skipped() != 0 {
		t.Errorf("%s were skipped", b.Skipped())
	}
	release()
	wait()
}

// At the real pace, lateness would cost real time, as in each poll of the restore that follows a long and quiet trial.
func TestNothingIsLateWhileTheClockCannotJump(t *testing.T) {
	b := newBench(t)
	c := b.Clock()
	check(clock.Sleep(t.Context(), c, time.Hour))
	release := b.Hold()
	held := c.Slack()
	release()
	running := c.Slack()
	b.stop()
	if held != 0 || running != skip.UsualSlack || c.Slack() != 0 {
		t.Errorf("the slack is %s during a hold, %s without one, and %s after the trial", held, running, c.Slack())
	}
}

func TestAPausedProgramStopsNothingAndWakesOverdue(t *testing.T) {
	b := newBench(t)
	c := b.Clock()
	cmd := exec.Command("sleep", "7200")
	wait := b.start(cmd)
	for _, signal := range []syscall.Signal{unix.SIGSTOP, unix.SIGCONT, unix.SIGSTOP} {
		_ = clock.Sleep(t.Context(), c, 10*time.Minute)
		_ = cmd.Process.Signal(signal)
	}
	_ = clock.Sleep(t.Context(), c, 3*time.Hour)
	before := b.Skipped()
	err := cmd.Process.Signal(unix.SIGCONT)
	wait()
	if err != nil || b.Skipped()-before > time.Second {
		t.Errorf("it slept for %s more: %v", b.Skipped()-before, err)
	}
}

// dialAndRead has a timeout, which a jump would let run out.
func dialAndRead(args []string) error {
	connection, err := net.Dial("tcp", args[0])
	if err != nil {
		return err
	}
	_ = connection.SetDeadline(time.Now().Add(time.Hour)) // it is open
	_, err = io.ReadAll(connection)
	return err
}

func TestAConnectionToAStrangerKeepsTheRealPace(t *testing.T) {
	b := newBench(t)
	listener, address := listen(t)
	// The stranger has the socket and accepts nothing. The client gets a reset when that ends.
	stranger := exec.Command("sleep", "9999")
	stranger.ExtraFiles = []*os.File{listener}
	err := stranger.Start()
	if err != nil {
		t.Fatal(err)
	}
	_ = listener.Close()
	b.start(program("dial", address))
	note := <-b.notes
	before := b.Skipped()
	time.Sleep(100 * time.Millisecond)
	if !strings.Contains(note, "had a connection to "+address) || b.Skipped() != before || before > time.Minute {
		t.Errorf("%s and then %s were skipped, with the note %q", before, b.Skipped(), note)
	}
	_ = stranger.Process.Kill()
	_ = stranger.Wait()
	_ = clock.Sleep(t.Context(), b.Clock(), 2*time.Hour)
}

func listen(t *testing.T) (file *os.File, address string) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	file, err = listener.File()
	if err != nil {
		t.Fatal(err)
	}
	return file, listener.Addr().String()
}
