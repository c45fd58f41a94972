package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/tardy/tardy/harness/internal/cluster/kind"
	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/host/scratch"
)

// child is the queue's end of a worker process. Closing the pipe of its requests is the only way in which it is told to
// end, so an interrupt, the end of a run and the death of this process are all the same to it.
type child struct {
	onProgress func(phase, detail string)

	// command is nil while there is no process.
	command            *exec.Cmd
	requests, messages *os.File
	sender             sender[request]
	receiver           receiver[message]
	// last is the job that the process had last, whose inputs and baseline it still has.
	last Job
	// isInterrupted says that the process has been told to end, and has not been waited for.
	isInterrupted bool
}

// deathError says that a worker process ended in the middle of its work.
type deathError struct{ exit process.Exit }

func (e *deathError) Error() string { return "the worker that ran the trial " + e.exit.String() }

func (c *child) start() error {
	self, err := os.Executable()
	if runtime.GOOS == "linux" {
		self, err = "/proc/self/exe", nil // which stays this build even if the file is replaced
	}
	farRequests, requests, requestsErr := os.Pipe()
	messages, farMessages, messagesErr := os.Pipe()
	// It has the terminal, since a kubeconfig's login plugin may ask the user something.
	command := &exec.Cmd{Path: self, Args: []string{workerName}, Stdin: os.Stdin, Stderr: os.Stderr, ExtraFiles: []*os.File{farRequests, farMessages}}
	err = errors.Join(err, requestsErr, messagesErr)
	if err == nil {
		err = command.Start()
	}
	_, _ = farRequests.Close(), farMessages.Close() // the process has its own
	if err != nil {
		_, _ = requests.Close(), messages.Close()
		return fmt.Errorf("starting a worker: %w", err)
	}
	*c = child{
		onProgress: c.onProgress, command: command, requests: requests, messages: messages,
		sender: newSender[request](requests), receiver: newReceiver[message](messages),
	}
	return nil
}

func (c *child) run(ctx context.Context, a assignment, watcher Watcher) (*Done, error) {
	job := a.Job
	var err error
	if c.isInterrupted {
		err = c.stop()
	}
	if err == nil && c.command == nil {
		err = c.start()
	}
	if err != nil {
		return failed(job.Plan, err)
	}
	answer, err := c.exchange(ctx, c.requestFor(a, watcher), watcher)
	if err != nil || answer.Done == nil {
		endErr := c.finish()
		return failed(job.Plan, cmp.Or(context.Cause(ctx), endErr, err))
	}
	job.Inputs.Learn(answer.Learned)
	done := answer.Done
	done.Plan, _ = job.Inputs.Resolve(job.Plan) // as it has before, but with the secrets that the trial has found
	done.Plan.Digests = labels.Merge(done.Plan.Digests, job.Inputs.Images.Digests())
	if answer.Problem == "" {
		return done, nil
	}
	return done, cmp.Or(context.Cause(ctx), answer.err())
}

func (c *child) exchange(ctx context.Context, r request, watcher Watcher) (*reply, error) {
	requests := c.requests
	keepOpen := context.AfterFunc(ctx, func() { _ = requests.Close() })
	defer func() { c.isInterrupted = !keepOpen() }()
	err := c.sender.send(r)
	if err != nil {
		return nil, fmt.Errorf("sending a job to a worker: %w", err)
	}
	return c.await(watcher)
}

func (c *child) requestFor(a assignment, watcher Watcher) request {
	r := request{
		Assignment: a, Plan: a.Job.Plan.Data(), Learned: a.Job.Inputs.Learned(), SameBaseline: a.Job.Baseline == c.last.Baseline,
		Events: watcher.OnEvent != nil, Output: watcher.Output,
	}
	if a.Job.Inputs != c.last.Inputs {
		r.Inputs = a.Job.Inputs.Data()
	}
	if !r.SameBaseline {
		r.CleanEnds = a.Job.Baseline.States()
	}
	c.last = a.Job
	return r
}

// await passes on what the process says, until it replies.
func (c *child) await(watcher Watcher) (*reply, error) {
	for {
		m, err := c.receiver.receive()
		switch {
		case err != nil || m.Reply != nil:
			return m.Reply, err
		case m.Progress != nil:
			c.onProgress(m.Progress[0], m.Progress[1])
		case watcher.OnEvent != nil:
			watcher.OnEvent(*m.Event)
		}
	}
}

// finish ends the process, and cleans up after one that could not do so itself. Its watchdog has ended its children.
func (c *child) finish() error {
	_ = c.requests.Close() // an interrupt may have done that
	last, err := c.await(Watcher{})
	_ = c.messages.Close()
	_ = c.command.Wait() // how it ended is in its state
	state := c.command.ProcessState
	c.command = nil
	if err == nil {
		return last.err()
	}
	_, cleanErr := scratch.CleanAfter(state.Pid(), func(folder string) error {
		_, err := kind.Release(folder)
		return err
	})
	status, _ := state.Sys().(syscall.WaitStatus)
	return errors.Join(&deathError{process.ExitOf(status)}, cleanErr)
}

// stop does not mind a process that has died while it had no job.
func (c *child) stop() error {
	if c.command == nil {
		return nil
	}
	err := c.finish()
	_, hasDied := errors.AsType[*deathError](err)
	if hasDied {
		return nil
	}
	return err
}
