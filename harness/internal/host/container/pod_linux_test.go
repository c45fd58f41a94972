package container_test

import (
	"io"
	"net/netip"
	"syscall"
	"testing"

	"github.com/tardy/tardy/harness/internal/host/container"
)

func startNode(t *testing.T) *container.Node {
	t.Helper()
	if container.Available() != nil {
		t.Skip(container.Available())
	}
	node, err := container.StartNode(t.TempDir(), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(node.Close)
	return node
}

func addPod(t *testing.T, node *container.Node, sharesProcesses bool) *container.Pod {
	t.Helper()
	added, err := node.AddPod("web", sharesProcesses)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(added.Close)
	return added
}

// inPod starts a shell that has the machine's programs, and returns its output as well.
func inPod(t *testing.T, p *container.Pod, spec container.Spec, text string, shown ...string) (*container.Container, <-chan string) {
	t.Helper()
	lines := make(chan string, 100)
	spec.Args, spec.Env, spec.Dir = []string{"/bin/sh", "-c", text}, []string{"PATH=/usr/bin:/bin"}, "/"
	spec.ShowMachine(shown, nil)
	started, err := p.Start(spec, func(line string) { lines <- line })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(started.Kill)
	return started, lines
}

func TestAContainerWritesOnlyToItsOwnFilesAndItsWritableMounts(t *testing.T) {
	p := addPod(t, startNode(t), false)
	shown, writable, readOnly := t.TempDir(), t.TempDir(), t.TempDir()
	spec := container.Spec{UID: 12, GID: 34, Mounts: []container.Mount{{Source: writable, Target: "/rw"}, {Source: readOnly, Target: "/ro", ReadOnly: true}}}
	text := `for d in /rw /ro /tmp ` + shown + `; do touch $d/file 2>/dev/null && can="$can $d"; done; echo $(id -u):$(id -g) on $(uname -n)$can`
	_, lines := inPod(t, p, spec, text, shown)
	if got := <-lines; got != "12:34 on web /rw /tmp" {
		t.Errorf("got %q", got)
	}
	spec.ReadOnly = true
	_, lines = inPod(t, p, spec, text, shown)
	if got := <-lines; got != "12:34 on web /rw" {
		t.Errorf("with a read-only root it got %q", got)
	}
}

func TestContainersSeeEachOthersProcessesOnlyIfTheirPodSharesThem(t *testing.T) {
	node := startNode(t)
	for shares, want := range map[bool]int{true: 0, false: 1} {
		p := addPod(t, node, shares)
		first, lines := inPod(t, p, container.Spec{}, "echo a-neighbour; while :; do sleep 600; done")
		<-lines
		second, _ := inPod(t, p, container.Spec{}, "cat /proc/[0-9]*/cmdline | grep -qa 'a-neighbou[r]'")
		if second.Wait().Code != want || !first.Signal(syscall.SIGKILL) || first.Wait().Signal != "SIGKILL" {
			t.Errorf("with sharing %v the search %s", shares, second.Wait())
		}
	}
}

func TestACommandRunsInAContainerUntilThatEnds(t *testing.T) {
	started, lines := inPod(t, addPod(t, startNode(t), false), container.Spec{}, `trap 'exit 5' TERM; echo 3 > /tmp/code; echo up; while :; do sleep 0.05; done`)
	<-lines
	exit, err := started.Exec(t.Context(), []string{"sh", "-c", "exit $(cat /tmp/code)"}, func(string) {})
	if err != nil || exit.Code != 3 {
		t.Errorf("the command %s, with %v", exit, err)
	}
	if started.DiesUnlikeFirstProcess(syscall.SIGTERM) || !started.DiesUnlikeFirstProcess(syscall.SIGUSR1) {
		t.Error("only a signal without a handler ends it unlike a process 1")
	}
	started.Signal(syscall.SIGTERM)
	if started.Wait().Code != 5 {
		t.Errorf("it %s", started.Wait())
	}
	_, err = started.Exec(t.Context(), []string{"true"}, func(string) {})
	if err == nil {
		t.Error("a command ran in a container that has ended")
	}
}

func TestAShellThatStartsChildrenIsNotTakenToHandleSignals(t *testing.T) {
	started, lines := inPod(t, addPod(t, startNode(t), false), container.Spec{}, "echo up; while :; do /bin/true; done")
	<-lines
	for look := range 200 {
		if !started.DiesUnlikeFirstProcess(syscall.SIGUSR1) {
			t.Fatalf("at look %d it seemed to handle the signal", look)
		}
	}
}

func TestAProgramThatKeepsASignalBlockedIsTakenToHandleIt(t *testing.T) {
	node := startNode(t)
	for _, blocked := range []string{"--block-signal=USR1", "--block-signal"} {
		// A shell would unblock them as it starts.
		started, lines := inPod(t, addPod(t, node, false), container.Spec{}, "exec env "+blocked+" tail -n 1 -f /etc/passwd")
		<-lines
		if started.DiesUnlikeFirstProcess(syscall.SIGUSR1) {
			t.Errorf("with %s it seemed not to", blocked)
		}
	}
}

func TestAPodReachesWhatListensInTheNodesNetworkFromItsOwnAddress(t *testing.T) {
	node := startNode(t)
	listener, err := node.Listen(t.Context(), netip.MustParseAddrPort("10.96.0.7:80"))
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	p := addPod(t, node, false)
	started, _ := inPod(t, p, container.Spec{}, `bash -c 'echo hello > /dev/tcp/10.96.0.7/80'; bash -c ': > /dev/tcp/10.96.0.7/81' 2>&1 | grep -q refused`)
	accepted, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer accepted.Close()
	said, _ := io.ReadAll(accepted)
	from := netip.MustParseAddrPort(accepted.RemoteAddr().String()).Addr()
	if string(said) != "hello\n" || from != p.Address || started.Wait().Code != 0 {
		t.Errorf("%s said %q, and its try of a closed port %s", from, said, started.Wait())
	}
}
