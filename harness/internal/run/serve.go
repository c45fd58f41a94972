package run

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/tardy/tardy/harness/internal/judge/timeline"
	"github.com/tardy/tardy/harness/internal/record/endstate"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// A worker process is this same executable, started again under this name, with a pipe at each of two descriptors.
// Each has a process because its clock can skip only while the process with its etcd and its proxies is idle.
const (
	workerName         = "tardy-worker"
	requestsDescriptor = 3
	messagesDescriptor = 4
)

// The worker takes over before main, so that any binary with this package in it can be one, a test binary too.
func init() {
	if len(os.Args) != 1 || os.Args[0] != workerName {
		return
	}
	// The terminal's signals reach the parent too, which decides what they mean. Unlike an ignored signal, a handled one
	// is not passed on to the programs.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	klog.SetLogger(logr.Discard()) // the streaming library would print each error that it has already sent to its client
	syscall.CloseOnExec(requestsDescriptor)
	syscall.CloseOnExec(messagesDescriptor)
	// A goroutine of its own, because this one is tied to a thread for as long as init runs.
	go func() {
		serve(os.NewFile(requestsDescriptor, "requests"), os.NewFile(messagesDescriptor, "messages"))
		syscall.Exit(0)
	}()
	select {}
}

// server is a worker process's end of its pipes.
type server struct {
	worker worker
	// last is the job before this one, whose inputs and baseline may hold on.
	last Job

	mutex  sync.Mutex
	sender sender[message]
}

// serve runs jobs until the requests end, which also interrupts the one that is running.
func serve(requests io.Reader, messages io.Writer) {
	s := &server{sender: newSender[message](messages)}
	s.worker.onProgress = func(phase, detail string) { s.send(message{Progress: &[2]string{phase, detail}}) }
	ctx, interrupt := context.WithCancel(context.Background())
	defer interrupt()
	received := make(chan request)
	go func() {
		defer close(received)
		defer interrupt()
		for receiver := newReceiver[request](requests); ; {
			r, err := receiver.receive()
			if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
				return
			} else if err != nil {
				panic(err) // both ends are one build, so this is a bug, which the parent reports as a worker's death
			}
			received <- r
		}
	}()
	for r := range received {
		s.send(message{Reply: s.run(ctx, r)})
	}
	s.send(message{Reply: replyWith(s.worker.stop())})
}

func (s *server) send(m message) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	err := s.sender.send(m)
	// Without a parent there is still the cleaning up to do.
	if err != nil && !errors.Is(err, syscall.EPIPE) {
		panic(err)
	}
}

func (s *server) run(ctx context.Context, r request) *reply {
	job := s.jobOf(r)
	r.Assignment.Job = job
	if job.StaysUp {
		_, _ = syscall.Setsid() // so that it is left to clean up when a shell kills the whole job; it may have a session already
	}
	var watcher Watcher
	if r.Events {
		watcher.OnEvent = func(event trace.Event) {
			if r.Output && event.Type == trace.Log || timeline.Doing(job.Plan, event) != "" {
				s.send(message{Event: &event})
			}
		}
	}
	done, err := s.worker.run(ctx, r.Assignment, watcher)
	answer := replyWith(err)
	answer.Done, answer.Learned = done, job.Inputs.Learned()
	done.Plan = nil
	if job.Purpose == "" {
		done.Events = nil
	}
	return answer
}

func (s *server) jobOf(r request) Job {
	job := r.Assignment.Job
	job.Inputs = s.last.Inputs
	if r.Inputs != nil {
		job.Inputs = r.Inputs.Restore()
	}
	job.Inputs.Learn(r.Learned)
	job.Plan, _ = job.Inputs.Resolve(r.Plan.Restore()) // as the parent has, which also gives it a redactor
	if r.SameBaseline {
		job.Baseline = s.last.Baseline
	} else if r.CleanEnds != nil {
		job.Baseline = endstate.NewBaseline(r.CleanEnds...)
	}
	s.last = job
	return job
}
