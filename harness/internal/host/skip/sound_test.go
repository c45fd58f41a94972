//go:build linux && amd64

package skip_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// The clock must not jump while anybody computes, or a request is on its way. Several programs mix those with sleeps, so
// there is always a far deadline to jump to.
func TestItNeverJumpsOverWork(t *testing.T) {
	for name, loops := range map[string]int{"idle": 0, "busy": 2 * runtime.NumCPU()} {
		t.Run(name, func(t *testing.T) {
			for range loops {
				loop := exec.CommandContext(t.Context(), "/bin/sh", "-c", "while kill -0 $PPID; do :; done")
				if loop.Start() == nil {
					t.Cleanup(func() { _ = loop.Wait() })
				}
			}
			mixOnClock(t)
		})
	}
}

func mixOnClock(t *testing.T) {
	b := newBench(t)
	// One server is on the clock. The other is in this process, as the proxy is in Tardy's, and asks the first.
	listener, traced := listen(t)
	defer listener.Close() // the tracer knows an inherited port only by this copy, which the collector would close
	server := program("serve")
	server.ExtraFiles = []*os.File{listener}
	b.start(server)
	own := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		compute(r.URL.RawQuery)
		if get("http://"+traced+"?"+r.URL.RawQuery) != nil {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	defer own.Close()
	var waits []func()
	for seed := range 3 {
		waits = append(waits, b.start(program("mix", strconv.Itoa(seed), "http://"+traced, own.URL)))
	}
	for _, wait := range waits {
		wait()
	}
	if b.Skipped() < time.Minute || len(b.notes) > 0 {
		t.Errorf("%s were skipped, with %d notes", b.Skipped(), len(b.notes))
	}
}

// Linux ends a sleep late by the thread's timer slack, and by however long the thread took to get a CPU and begin it.
func TestItNeverJumpsOverASleepThatIsDue(t *testing.T) {
	b := newBench(t)
	defer b.Clock().AfterFunc(time.Hour, func() {})()
	b.start(program("oversleep"))()
}

// oversleep sleeps too briefly for a jump, so that it is the kernel which ends each sleep.
func oversleep([]string) error {
	const length = 50 * time.Microsecond
	runtime.LockOSThread()
	err := unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(5*time.Millisecond), 0, 0, 0)
	if err != nil {
		return err
	}
	for range 100 {
		err := lasts(0, "a sleep", func() error {
			_ = unix.Nanosleep(new(unix.NsecToTimespec(int64(length))), nil) // a signal only makes it shorter
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// A goroutine in a system call keeps its processor until Go's sysmon takes that away, and the tracer parks sysmon.
func TestItNeverJumpsOverAGoroutineThatWaitsForAProcessor(t *testing.T) {
	b := newBench(t)
	defer b.Clock().AfterFunc(time.Hour, func() {})()
	b.start(program("block"))()
}

func blockTheOnlyProcessor([]string) error {
	runtime.GOMAXPROCS(1)
	var pipe [2]int
	check(unix.Pipe(pipe[:]))
	for range 20 {
		time.Sleep(time.Second)
		go func() { _, _ = unix.Write(pipe[1], []byte{0}) }() // without it the read never ends
		err := lasts(0, "a read", func() error {
			_, err := unix.Read(pipe[0], []byte{0})
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func compute(rounds string) {
	count, _ := strconv.Atoi(rounds)
	var sum [sha256.Size]byte
	for range count {
		sum = sha256.Sum256(sum[:])
	}
}

func get(url string) error {
	reply, err := (&http.Client{Timeout: 10 * time.Minute}).Get(url)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return errors.New(reply.Status)
	}
	return nil
}

func serveInherited([]string) error {
	listener, err := net.FileListener(os.NewFile(3, "listener"))
	if err != nil {
		return err
	}
	return http.Serve(listener, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { compute(r.URL.RawQuery) }))
}

func mix(args []string) error {
	seed, _ := strconv.ParseUint(args[0], 10, 64)
	random := rand.New(rand.NewPCG(seed, 0))
	for step := range 40 {
		rounds := strconv.Itoa(1 << random.IntN(17))
		var length time.Duration
		work := func() error { return get(args[1+random.IntN(2)] + "?" + rounds) }
		switch random.IntN(5) {
		case 0:
			work = func() error {
				compute(rounds)
				return nil
			}
		case 1:
			work = exec.Command("/bin/sh", "-c", "seq "+rounds+" | sort").Run
		case 2:
			length = time.Duration(random.Int64N(int64(2 * time.Minute)))
			work = func() error {
				time.Sleep(length)
				return nil
			}
		}
		err := lasts(length, fmt.Sprint("step ", step), work)
		if err != nil {
			return err
		}
	}
	return nil
}
