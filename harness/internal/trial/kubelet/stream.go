package kubelet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/cri-streaming/pkg/streaming/portforward"
	"k8s.io/cri-streaming/pkg/streaming/remotecommand"
	utilexec "k8s.io/utils/exec"

	"github.com/tardy/tardy/harness/internal/host/container"
	"github.com/tardy/tardy/harness/internal/trial/route"
)

const (
	// idleLimit is the kubelet's own, for a connection on which nothing is sent.
	idleLimit = 4 * time.Hour
	// openLimit is how long a client has to open its streams.
	openLimit = remotecommand.DefaultStreamCreationTimeout
)

// session is one client's exec or attach. The streaming library speaks the protocols, and calls it with the streams.
type session struct {
	*running
	options *remotecommand.Options
}

// sessionFor returns nil if it has refused the request.
func (k *Kubelet) sessionFor(response http.ResponseWriter, request *http.Request) *session {
	options, optionsErr := remotecommand.NewOptions(request)
	m, err := k.memberOf(request)
	err = errors.Join(optionsErr, err)
	if err != nil {
		http.Error(response, err.Error(), http.StatusBadRequest)
		return nil
	}
	m.worker.mutex.Lock()
	current := m.current
	m.worker.mutex.Unlock()
	if current == nil {
		http.Error(response, fmt.Sprintf("container not found (%q)", m.spec.Name), http.StatusInternalServerError) // as the kubelet puts it
		return nil
	}
	return &session{running: current, options: options}
}

func (k *Kubelet) serveExec(response http.ResponseWriter, request *http.Request) {
	s := k.sessionFor(response, request)
	if s != nil {
		command := request.URL.Query()[corev1.ExecCommandParam]
		remotecommand.ServeExec(response, request, s, "", "", "", command, s.options, idleLimit, openLimit, remotecommand.SupportedStreamingProtocols)
	}
}

func (k *Kubelet) serveAttach(response http.ResponseWriter, request *http.Request) {
	s := k.sessionFor(response, request)
	if s != nil {
		remotecommand.ServeAttach(response, request, s, "", "", "", s.options, idleLimit, openLimit, remotecommand.SupportedStreamingProtocols)
	}
}

// ExecInContainer implements remotecommand.Executor.
func (s *session) ExecInContainer(_ context.Context, _, _, _ string, command []string, in io.Reader, out, complaints io.WriteCloser,
	terminal bool, sizes <-chan remotecommand.TerminalSize, _ time.Duration,
) error {
	if len(command) == 0 {
		return errors.New("no command was given")
	}
	defer s.keepPace(terminal)()
	exit, err := s.Stream(s.onMachine(command), s.streams(in, out, complaints, sizes))
	if err == nil && exit.Code != 0 {
		return utilexec.CodeExitError{Code: exit.Code, Err: fmt.Errorf("error executing command %v, exit code %d", command, exit.Code)}
	}
	return err
}

// AttachContainer implements remotecommand.Attacher.
func (s *session) AttachContainer(ctx context.Context, _, _, _ string, in io.Reader, out, complaints io.WriteCloser,
	_ bool, sizes <-chan remotecommand.TerminalSize,
) error {
	defer s.keepPace(s.spec.TTY)()
	s.Attach(ctx, s.streams(in, out, complaints, sizes))
	return nil
}

func (s *session) streams(in io.Reader, out, complaints io.Writer, sizes <-chan remotecommand.TerminalSize) container.Streams {
	if !s.options.Stdin {
		in = nil // a WebSocket has one all the same, which is empty
	}
	return container.Streams{In: in, Outputs: [2]io.Writer{out, complaints}, Terminal: s.options.TTY, Sizes: sizes}
}

// keepPace keeps a skipping clock from jumping while a terminal is in use. Linux passes a terminal's bytes on in the
// background, so all would seem asleep while some are on their way.
func (s *session) keepPace(hasTerminal bool) (release func()) {
	w := s.worker.world
	if !hasTerminal || !w.Plan.Skips() {
		return func() {}
	}
	s.terminalNoted.Do(func() {
		w.Trace.Notef("the clock kept its real pace while a client had a terminal in %s", s.program.Name)
	})
	return w.Access.Keeper.Hold()
}

func (k *Kubelet) servePortForward(response http.ResponseWriter, request *http.Request) {
	options, optionsErr := portforward.NewV4Options(request)
	w, err := k.workerFor(request)
	err = errors.Join(optionsErr, err)
	if err != nil {
		http.Error(response, err.Error(), http.StatusBadRequest)
		return
	}
	portforward.ServePortForward(response, request, w, w.id.Name, string(w.pod.UID), options, idleLimit, openLimit, portforward.SupportedProtocols)
}

// PortForward implements portforward.PortForwarder.
func (w *worker) PortForward(ctx context.Context, _, _ string, port int32, stream io.ReadWriteCloser) error {
	w.mutex.Lock()
	hasNetwork := w.address.IsValid() && w.outcome == ""
	w.mutex.Unlock()
	if !hasNetwork {
		return errors.New("the pod is not running")
	}
	backend, err := w.sandbox.DialLoopback(ctx, uint16(port))
	if err != nil {
		return fmt.Errorf("failed to connect to localhost:%d inside the pod: %w", port, err)
	}
	route.Join(stream, backend)
	return nil
}
