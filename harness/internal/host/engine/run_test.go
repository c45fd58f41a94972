package engine_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/host/engine"
)

// fake returns an engine that runs the branches of a shell's case, and a function that gives the commands it was called with.
func fake(t *testing.T, branches string) (engine.Engine, func() string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "engine")
	err := os.WriteFile(path, []byte("#!/bin/sh\nprintf '%s ' \"$1\" >>\"$0.log\"\ncase $1 in\n"+branches+"\nesac\n"), 0o755)
	if err != nil {
		t.Fatal(err)
	}
	return engine.Engine(path), func() string {
		log, _ := os.ReadFile(path + ".log")
		return strings.TrimSpace(string(log))
	}
}

func TestOnlyTheCommandsOwnStatusIsReturned(t *testing.T) {
	for state, want := range map[string]string{
		`{"Status": "exited", "ExitCode": 1}`:                             "1 <nil>",
		`{"Status": "stopped", "ExitCode": 3}`:                            "3 <nil>",
		`{"Status": "created", "ExitCode": 128, "Error": "no such file"}`: "0 no such file",
		`{"Status": "running"}`:                                           "while the container was running",
	} {
		e, calls := fake(t, "start) exit 1;; container) echo '"+state+"';;")
		got := fmt.Sprint(e.Run(t.Context(), engine.Container{Name: "c", Command: []string{"tardy"}}))
		if !strings.HasSuffix(got, want) || calls() != "create start container rm" {
			t.Errorf("%s gives %q after %s; want %q", state, got, calls(), want)
		}
	}
}

func TestAnInterruptIsPassedOnAndWaitedFor(t *testing.T) {
	e, calls := fake(t, `start) mkfifo "$0.signal"; echo running; cat "$0.signal";; kill) echo "$2" >"$0.signal";;
		container) echo '{"Status": "exited", "ExitCode": 130}';;`)
	ctx, interrupt := context.WithCancel(t.Context())
	output, stdout := io.Pipe()
	rest := make(chan string)
	go func() {
		lines := bufio.NewReader(output)
		_, _ = lines.ReadString('\n')
		interrupt()
		all, _ := io.ReadAll(lines)
		rest <- string(all)
	}()
	status, err := e.Run(ctx, engine.Container{Name: "c", Command: []string{"tardy"}, Stdout: stdout})
	_ = stdout.Close()
	signal := <-rest
	if status != 130 || err != nil || signal != "--signal=TERM\n" || calls() != "create start kill container rm" {
		t.Errorf("got %d, %v and %q after %s", status, err, signal, calls())
	}
}

func TestAContainerIsNotStartedAfterAnInterruptOrARefusal(t *testing.T) {
	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	for want, ctx := range map[string]context.Context{"create: no such image": t.Context(), "canceled": interrupted} {
		e, calls := fake(t, "create) echo no such image >&2; exit 1;;")
		_, err := e.Run(ctx, engine.Container{Name: "c", Command: []string{"tardy"}})
		if !strings.Contains(fmt.Sprint(err), want) || calls() != "create rm" {
			t.Errorf("got %v after %s; want %s", err, calls(), want)
		}
	}
}

func TestAnEngineOnAnotherMachineIsRefused(t *testing.T) {
	for address, want := range map[string]string{"unix:///run/d.sock": "/run/d.sock<nil>", "ssh://builder.invalid": "over the network"} {
		e, _ := fake(t, "context) echo "+address+";;")
		got := fmt.Sprint(e.Socket(t.Context()))
		if !strings.Contains(got, want) {
			t.Errorf("%s gives %s", address, got)
		}
	}
}

func TestAFoldersNameAddsNoOptionToItsMount(t *testing.T) {
	got := engine.Bind(`/a,readonly`, `/"b": c`)
	if got != `--mount=type=bind,"source=/a,readonly","target=/""b"": c"` {
		t.Error(got)
	}
}
