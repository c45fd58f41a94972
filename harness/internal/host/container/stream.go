package container

import (
	"context"
	"io"
	"sync"

	"k8s.io/cri-streaming/pkg/streaming/remotecommand"

	"github.com/tardy/tardy/harness/internal/host/process"
)

// Streams are those of a client, such as kubectl exec. Each is nil unless the client has asked for it.
type Streams struct {
	In io.Reader
	// Outputs holds the standard output and the standard error.
	Outputs  [2]io.Writer
	Terminal bool
	// Sizes has those of the client's terminal, and is closed when the client has gone.
	Sizes <-chan remotecommand.TerminalSize
}

// Stream runs a command in the container for a client, and returns once all its output has been passed on. As under a
// container runtime, the command can outlast its client, and what it starts can outlast it.
func (c *Container) Stream(args []string, client Streams) (process.Exit, error) {
	own, standard, err := openConsole(client.Terminal)
	if err != nil {
		return process.Exit{}, err
	}
	defer own.close()
	started, _, err := ask(c.control, request{Args: args, HasTerminal: client.Terminal, LeavesChildren: true}, standard...)
	closeAll(standard...)
	if err != nil {
		return process.Exit{}, err
	}
	go func() {
		own.feed(client.In)
		if !client.Terminal {
			closeAll(own.input)
		}
	}()
	if client.Terminal && client.Sizes != nil {
		go func() {
			own.followSizes(client.Sizes)
			own.close() // which hangs the terminal up
		}()
	}
	var showing sync.WaitGroup
	for i, output := range own.outputs {
		showing.Go(func() { show(client.Outputs[i], output) })
	}
	exit := (&launched{call: started}).wait()
	own.endOutput()
	showing.Wait()
	return exit, nil
}

// viewer is a client that is attached.
type viewer struct {
	Streams
	detach func()
}

// Attach joins a client to the main process, until that ends, the client goes, or ctx ends.
func (c *Container) Attach(ctx context.Context, client Streams) {
	ctx, detach := context.WithCancel(ctx)
	defer detach()
	v := &viewer{Streams: client, detach: detach}
	c.viewers.Store(v, true)
	defer c.viewers.Delete(v)
	if client.In != nil && c.console.input != nil {
		go func() {
			c.console.feed(client.In)
			if c.stdinOnce && !c.console.isTerminal {
				closeAll(c.console.input)
			} else {
				detach()
			}
		}()
	}
	if c.console.isTerminal && client.Sizes != nil {
		go c.console.followSizes(client.Sizes)
	}
	select {
	case <-ctx.Done():
	case <-c.done:
	}
}

// audience writes one of the main process's outputs to all who are attached.
type audience struct {
	container *Container
	// output is an index of Streams.Outputs.
	output int
}

func (a audience) Write(data []byte) (int, error) {
	for key := range a.container.viewers.Range {
		v := key.(*viewer)
		if v.Outputs[a.output] == nil {
			continue
		}
		_, err := v.Outputs[a.output].Write(data)
		if err != nil {
			v.detach()
		}
	}
	return len(data), nil
}
