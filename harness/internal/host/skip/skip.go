// Package skip is a clock that jumps ahead whenever every process on it sleeps, and Tardy has nothing to do either.
//
// A Keeper is Tardy's side of the clock of one control plane. The package tracer is the other side.
package skip

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/tardy/tardy/harness/internal/host/scratch"
	"github.com/tardy/tardy/harness/internal/host/skip/tracer"
	"github.com/tardy/tardy/harness/internal/host/skip/wire"
)

// Keeper keeps the time of one control plane. The clock has its real pace until Run is called.
type Keeper struct {
	page   *wire.Page
	tracer *exec.Cmd
	timers timers
	onNote atomic.Pointer[func(string)]

	// joining is held from an order to its answer.
	joining sync.Mutex
	orders  *gob.Encoder
	answers chan wire.Report

	// ended is closed when the tracer has gone, and err then says how.
	ended chan struct{}
	err   error
}

// UsualSlack is how late the servers' housekeeping and Tardy's polls can be.
const UsualSlack = 5 * time.Second

// Start starts a tracer, with a file in the folder. The keeper must be stopped.
func Start(folder string) (*Keeper, error) {
	if !tracer.Supported {
		return nil, fmt.Errorf("it needs Linux on amd64, and this is %s on %s", runtime.GOOS, runtime.GOARCH)
	}
	file, err := os.Create(filepath.Join(folder, "clock"))
	if err != nil {
		return nil, fmt.Errorf("making the clock's shared memory: %w", err)
	}
	defer file.Close()
	page, err := wire.Map(file)
	if err != nil {
		return nil, err
	}
	page.Holds.Store(1)
	page.Next.Store(int64(wire.Never))
	k := &Keeper{page: page, timers: timers{page: page}, answers: make(chan wire.Report, 1), ended: make(chan struct{})}
	err = k.startTracer(file)
	if err != nil {
		return nil, fmt.Errorf("starting the clock's tracer: %w", err)
	}
	return k, nil
}

func (k *Keeper) startTracer(page *os.File) error {
	questions, far, err := socketPair()
	if err != nil {
		return err
	}
	defer far.Close()
	go k.answer(questions)
	complaints := &bytes.Buffer{}
	k.tracer = &exec.Cmd{
		Path: self, Args: []string{wire.TracerName}, Env: []string{"GOMAXPROCS=2"}, Dir: "/", Stderr: complaints,
		ExtraFiles: []*os.File{page, far}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	orders, err := k.tracer.StdinPipe()
	if err != nil {
		return err
	}
	reports, err := k.tracer.StdoutPipe()
	if err != nil {
		return err
	}
	err = k.tracer.Start()
	if err != nil {
		return err
	}
	k.orders = gob.NewEncoder(orders)
	go k.readReports(reports)
	go k.watch(complaints)
	return nil
}

func (k *Keeper) readReports(reports io.Reader) {
	decoder := gob.NewDecoder(reports)
	for {
		var report wire.Report
		err := decoder.Decode(&report)
		if err != nil {
			return
		}
		onNote := k.onNote.Load()
		switch {
		case report.Note == "":
			k.answers <- report
		case onNote != nil:
			(*onNote)(report.Note)
		}
	}
}

// watch kills a tracer that has been stopped, since all that it traces would hang. They end with it.
func (k *Keeper) watch(complaints *bytes.Buffer) {
	defer close(k.ended)
	wasStopped := tracer.AwaitTrouble(k.tracer.Process.Pid)
	_ = k.tracer.Process.Kill() // it may have ended already
	err := k.tracer.Wait()
	if wasStopped {
		err = errors.New("it was stopped")
	}
	first, _, _ := strings.Cut(complaints.String(), "\n")
	k.err = errors.New(strings.TrimSpace(fmt.Sprintf("the tracer of the skipping clock has failed: %v %s", err, first)))
}

// Done is closed when the tracer has ended, and with it all the processes on the clock.
func (k *Keeper) Done() <-chan struct{} { return k.ended }

// Err waits for Done, and says how the tracer ended.
func (k *Keeper) Err() error {
	<-k.ended
	return k.err
}

// Stop ends the tracer, and any process that is still on the clock.
func (k *Keeper) Stop() {
	_ = k.tracer.Process.Kill() // it may have ended already
	<-k.ended
}

// Run lets the clock jump until stop is called. Whatever keeps it at its real pace for long is told to onNote.
func (k *Keeper) Run(onNote func(string)) (stop func()) {
	k.onNote.Store(&onNote)
	k.AllowSlack(UsualSlack)
	k.NoteActivity()
	hold := count(&k.page.Holds, -1)
	return func() {
		hold()
		k.AllowSlack(0) // or the servers' timers would be late in real time, while the cluster is restored
	}
}

// Hold keeps the clock at its real pace until release is called.
func (k *Keeper) Hold() (release func()) { return count(&k.page.Holds, 1) }

// BeginRequest keeps the servers' timers on time until done is called, because a request may be waiting for one.
func (k *Keeper) BeginRequest() (done func()) { return count(&k.page.InFlight, 1) }

func count(counter *atomic.Int64, change int64) (undo func()) {
	counter.Add(change)
	return sync.OnceFunc(func() { counter.Add(-change) })
}

// NoteActivity says that something has happened which the servers may have to act on.
func (k *Keeper) NoteActivity() { k.page.LastActivity.Store(int64(k.page.Now())) }

// AllowSlack sets how late housekeeping can be at most.
func (k *Keeper) AllowSlack(most time.Duration) { k.page.MostSlack.Store(int64(most)) }

// Skipped returns how far the clock is ahead of the machine's.
func (k *Keeper) Skipped() time.Duration { return k.page.Offset() }

// Available says why the clock cannot skip on this machine, or is nil.
var Available = sync.OnceValue(func() error {
	folder, err := scratch.New()
	if err != nil {
		return err
	}
	defer func() { _ = folder.Remove() }() // tardy clean finds what is left
	k, err := Start(folder.Path)
	if err != nil {
		return err
	}
	defer k.Stop()
	test := exec.Command("/bin/sh", "-c", ":")
	err = k.Starter(wire.Program)(test)
	if err == nil {
		err = test.Wait()
	}
	if err != nil {
		return fmt.Errorf("it needs ptrace and seccomp, which a debugger, a container's profile or kernel.yama.ptrace_scope above 1 can deny (%w)", err)
	}
	err = tracer.MayCopyDescriptors()
	if err != nil {
		return fmt.Errorf("it needs pidfd_getfd, which came with Linux 5.6, and which a container has only with --cap-add SYS_PTRACE (%w)", err)
	}
	return nil
})
