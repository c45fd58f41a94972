package kubelettest

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"
)

// protocol is one of the ways in which a client can have streams.
type protocol struct {
	name     string
	executor func(*rest.Config, *url.URL) (remotecommand.Executor, error)
	dialer   func(*url.URL, *rest.Config) (httpstream.Dialer, error)
}

var protocols = []protocol{{
	name: "spdy",
	executor: func(config *rest.Config, address *url.URL) (remotecommand.Executor, error) {
		return remotecommand.NewSPDYExecutor(config, http.MethodPost, address)
	},
	dialer: func(address *url.URL, config *rest.Config) (httpstream.Dialer, error) {
		transport, upgrader, err := spdy.RoundTripperFor(config)
		return spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, address), err
	},
}, {
	name: "websocket",
	executor: func(config *rest.Config, address *url.URL) (remotecommand.Executor, error) {
		return remotecommand.NewWebSocketExecutor(config, http.MethodGet, address.String())
	},
	dialer: portforward.NewSPDYOverWebsocketDialerForStreaming,
}}

// streamer is a client of exec, attach and port-forward.
type streamer struct {
	config *rest.Config
	client kubernetes.Interface
}

func (s *streamer) request(pod, subresource string) *rest.Request {
	return s.client.CoreV1().RESTClient().Post().Namespace(namespace).Resource("pods").Name(pod).SubResource(subresource)
}

// stream runs the command in the container c, or without one attaches to that.
func (s *streamer) stream(ctx context.Context, p protocol, pod string, streams remotecommand.StreamOptions, command ...string) error {
	subresource := "exec"
	if len(command) == 0 {
		subresource = "attach"
	}
	options := &corev1.PodExecOptions{ // which has all the options of attach
		Container: "c", Command: command, Stdin: streams.Stdin != nil, Stdout: streams.Stdout != nil, Stderr: streams.Stderr != nil, TTY: streams.Tty,
	}
	executor, err := p.executor(s.config, s.request(pod, subresource).VersionedParams(options, scheme.ParameterCodec).URL())
	if err != nil {
		return err
	}
	return executor.StreamWithContext(ctx, streams)
}

// forward returns what connects to a port of the pod.
func (s *streamer) forward(p protocol, pod string, port int) (connect func() *net.TCPConn) {
	GinkgoHelper()
	dialer, err := p.dialer(s.request(pod, "portforward").URL(), s.config)
	Expect(err).NotTo(HaveOccurred())
	stop, ready := make(chan struct{}), make(chan struct{})
	DeferCleanup(func() { close(stop) })
	forwarder, err := portforward.NewOnAddressesForStreaming(dialer, []string{"127.0.0.1"}, []string{fmt.Sprint(":", port)}, stop, ready, GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	go func() { GinkgoWriter.Println("forwarding has ended:", forwarder.ForwardPorts()) }()
	Eventually(ready).Should(BeClosed())
	ports, err := forwarder.GetPorts()
	Expect(err).NotTo(HaveOccurred())
	return func() *net.TCPConn {
		GinkgoHelper()
		connection, err := net.DialTCP("tcp", nil, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: int(ports[0].Local)})
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(connection.Close)
		return connection
	}
}

// sizes is a terminal's, as a test changes them.
type sizes chan *remotecommand.TerminalSize

func (s sizes) Next() *remotecommand.TerminalSize { return <-s }

// echoServer sends each line back, and listens only on the pod's loopback. A machine has Perl, and the image has nc.
const echoServer = `perl -MIO::Socket::INET -e '$l = IO::Socket::INET->new(LocalAddr => "127.0.0.1:8080", Listen => 5); while ($c = $l->accept) { print $c $_ while <$c>; close $c }' ||
	nc -lk -s 127.0.0.1 -p 8080 -e cat`

// specs is given what starts a pod, and waits for one of its containers to run.
func (s *streamer) specs(p protocol, start func(name, spec string)) {
	shared := "exec-" + p.name
	BeforeAll(func() {
		start(shared, `{containers: [{name: c, args: [exec sleep 9999], env: [{name: WHO, value: me}], workingDir: /tmp}]}`)
	})
	run := func(ctx context.Context, script string, input io.Reader) (out, complaints string, err error) {
		var outputs [2]bytes.Buffer
		err = s.stream(ctx, p, shared, remotecommand.StreamOptions{Stdin: input, Stdout: &outputs[0], Stderr: &outputs[1]}, "sh", "-c", script)
		return outputs[0].String(), outputs[1].String(), err
	}
	output := func(ctx context.Context, script string, input io.Reader) string {
		GinkgoHelper()
		out, complaints, err := run(ctx, script, input)
		Expect(err).NotTo(HaveOccurred(), complaints)
		return out
	}
	// converse starts a session with a terminal.
	converse := func(ctx context.Context, pod string, resized sizes, command ...string) (keys io.Writer, screen *gbytes.Buffer, ended chan error) {
		input, typed := io.Pipe()
		DeferCleanup(typed.Close)
		DeferCleanup(func() { close(resized) })
		screen, ended = gbytes.NewBuffer(), make(chan error, 1)
		go func() {
			ended <- s.stream(ctx, p, pod, remotecommand.StreamOptions{Stdin: input, Stdout: screen, Tty: true, TerminalSizeQueue: resized}, command...)
		}()
		return typed, screen, ended
	}

	It("runs a command as the container would, with its two outputs apart and its exit code", func(ctx SpecContext) {
		out, complaints, err := run(ctx, `printf "$WHO in $(pwd)"; cat; test -t 1 || echo no terminal >&2; exit 7`, nil)
		Expect([]string{out, complaints}).To(Equal([]string{"me in /tmp", "no terminal\n"}))
		Expect(err).To(HaveField("ExitStatus()", 7))
	})

	It("says that a command is not there", func(ctx SpecContext) {
		Expect(s.stream(ctx, p, shared, remotecommand.StreamOptions{Stdout: io.Discard}, "no-such-command")).To(MatchError(ContainSubstring("executable file not found")))
	})

	It("copies megabytes into the container and out of it, as kubectl cp does", func(ctx SpecContext) {
		content := make([]byte, 3<<20)
		_, _ = rand.Read(content) // which never fails
		// containerd cuts the input of a command that has closed its output, so the shell has to outlive cat, as tar does.
		Expect(output(ctx, "cat > copied; wc -c < copied", bytes.NewReader(content))).To(Equal(fmt.Sprintln(len(content))))
		Expect(output(ctx, "tar cf - copied | tar xOf -", nil) == string(content)).To(BeTrue(), "the copy differs")
	})

	It("lets what a command has started in the background go on", func(ctx SpecContext) {
		output(ctx, "mkfifo ask answer; (cat ask > answer) > /dev/null 2>&1 &", nil)
		Expect(output(ctx, "echo alive > ask & cat answer", nil)).To(Equal("alive\n"))
	})

	It("gives a command a terminal, which has the client's size, and in which Ctrl-C interrupts", func(ctx SpecContext) {
		resized := make(sizes, 1)
		resized <- &remotecommand.TerminalSize{Width: 123, Height: 45}
		keys, screen, ended := converse(ctx, shared, resized, "sh", "-c",
			`trap 'echo bye; exit 9' INT; until test "$(stty size)" = "45 123"; do sleep 0.1; done; echo sized; while :; do sleep 0.1; done`)
		Eventually(screen).Should(gbytes.Say("sized\r\n"))
		Expect(keys.Write([]byte{'C' - '@'})).Error().To(Succeed())
		Eventually(ended).Should(Receive(HaveField("ExitStatus()", 9)))
		Expect(screen).To(gbytes.Say("bye\r\n"))
	})

	It("attaches to a container's input, and closes that after one client if the pod says so", func(ctx SpecContext) {
		name := "once-" + p.name
		start(name, `{restartPolicy: Never, containers: [{name: c, stdin: true, stdinOnce: true, args: ['tr a-z A-Z; echo done >&2']}]}`)
		var out, complaints bytes.Buffer
		Expect(s.stream(ctx, p, name, remotecommand.StreamOptions{Stdin: strings.NewReader("hello\n"), Stdout: &out, Stderr: &complaints})).To(Succeed())
		Expect([]string{out.String(), complaints.String()}).To(Equal([]string{"HELLO\n", "done\n"}))
	})

	It("keeps a container's input open for the next client otherwise, and logs what it prints", func(ctx SpecContext) {
		name := "open-" + p.name
		start(name, `{containers: [{name: c, stdin: true, args: ['read a; read b; echo $a and $b; exec sleep 9999']}]}`)
		for _, line := range []string{"first\n", "second\n"} {
			Expect(s.stream(ctx, p, name, remotecommand.StreamOptions{Stdin: strings.NewReader(line), Stdout: io.Discard})).To(Succeed())
		}
		Eventually(s.client.CoreV1().Pods(namespace).GetLogs(name, &corev1.PodLogOptions{}).DoRaw).WithContext(ctx).Should(BeEquivalentTo("first and second\n"))
	})

	It("attaches to a container's terminal", func(ctx SpecContext) {
		name := "terminal-" + p.name
		start(name, `{restartPolicy: Never, containers: [{name: c, stdin: true, tty: true, args: ['read word; test -t 0 && echo "got $word"']}]}`)
		keys, screen, ended := converse(ctx, name, make(sizes))
		Expect(io.WriteString(keys, "this\r")).Error().To(Succeed())
		Eventually(ended).Should(Receive(BeNil()))
		Expect(screen).To(gbytes.Say("got this\r\n"))
	})

	It("refuses a command for a container that does not run", func(ctx SpecContext) {
		name := "ended-" + p.name
		start(name, `{restartPolicy: Never, containers: [{name: c, args: [exit 0]}, {name: d, args: [exec sleep 9999]}]}`)
		Eventually(func() error {
			return s.stream(ctx, p, name, remotecommand.StreamOptions{Stdout: io.Discard}, "true")
		}).Should(MatchError(ContainSubstring(`container not found ("c")`)))
	})

	It("forwards connections to a port on the pod's loopback, and ends one to a closed port", func(ctx SpecContext) {
		output(ctx, "("+echoServer+") > /dev/null 2>&1 & until grep -q 0100007F:1F90 /proc/net/tcp; do sleep 0.1; done", nil)
		connect := s.forward(p, shared, 8080)
		for _, line := range []string{"one\n", "two\n"} {
			connection := connect()
			Expect(io.WriteString(connection, line)).Error().To(Succeed())
			Expect(connection.CloseWrite()).To(Succeed())
			Expect(io.ReadAll(connection)).To(BeEquivalentTo(line))
		}
		Expect(io.ReadAll(s.forward(p, shared, 8081)())).To(BeEmpty())
	})
}
