package program

import (
	"context"
	"fmt"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"golang.org/x/sys/unix"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/tardy/tardy/harness/internal/host/process"
)

// abandonAfter is how long a function gets to return once its context has ended.
const abandonAfter = 30 * time.Second

// function is a program that runs in this process.
type function struct {
	cancel context.CancelFunc
	done   chan struct{}
	exit   process.Exit
	signal atomic.Int64
}

func (l *local) call(run func(context.Context, *rest.Config) error) *function {
	f := &function{done: make(chan struct{})}
	var over atomic.Bool
	say := func(text string) {
		if !over.Load() {
			process.ReadLines(strings.NewReader(text), l.output.line)
		}
	}
	var ctx context.Context
	ctx, f.cancel = context.WithCancel(logr.NewContext(context.Background(), funcr.NewJSON(say, funcr.Options{})))
	config, err := clientcmd.BuildConfigFromFlags("", l.kubeconfig())
	returned := make(chan int, 1)
	go func() {
		code := 2
		defer func() {
			cause := recover()
			if cause != nil {
				say(fmt.Sprintf("panic: %v\n%s", cause, debug.Stack()))
			}
			returned <- code
		}()
		if err == nil {
			config.QPS = -1
			err = run(ctx, config)
		}
		code = 0
		if err != nil {
			code = 1
			say(err.Error())
		}
	}()
	abandoned := make(chan struct{})
	context.AfterFunc(ctx, func() { time.AfterFunc(abandonAfter, func() { close(abandoned) }) })
	go func() {
		defer close(f.done)
		defer over.Store(true)
		defer f.cancel()
		select {
		case f.exit.Code = <-returned:
		case <-abandoned:
			say("the function did not return when its context ended")
		}
		signal := syscall.Signal(f.signal.Load())
		if signal != 0 {
			f.exit = process.Exit{Code: 128 + int(signal), Signal: unix.SignalName(signal)}
		}
	}()
	return f
}

func (f *function) Done() <-chan struct{} { return f.done }

func (f *function) Wait() process.Exit {
	<-f.done
	return f.exit
}

// Signal ends the function's context, whatever the signal.
func (f *function) Signal(signal syscall.Signal) bool {
	f.signal.Store(int64(signal))
	f.cancel()
	return true
}

func (f *function) Kill() {
	f.Signal(syscall.SIGKILL)
	<-f.done
}

func (f *function) Threads() process.Threads { return process.OwnThreads() }

func (f *function) PID() int { return 0 }
