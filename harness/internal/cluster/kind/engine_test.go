package kind

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/tardy/tardy/harness/internal/cluster"
)

// fakeEngines puts scripts of those names on PATH, and nothing else.
func fakeEngines(t *testing.T, scripts map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, script := range scripts {
		err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script), 0o755)
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir)
	t.Setenv("KIND_EXPERIMENTAL_PROVIDER", "")
	return dir
}

func TestAShimIsNotTakenForDocker(t *testing.T) {
	for says, want := range map[string]string{"Docker version 29.1.3": "docker", "podman version 5.4.2": "podman"} {
		fakeEngines(t, map[string]string{"docker": "echo " + says, "podman": ""})
		e, err := findEngine(t.Context(), func(string) {})
		if err != nil || e.command != want {
			t.Errorf("%s: got %+v, %v", says, e, err)
		}
	}
}

func TestAnImageIsSavedForOnePlatformWhereThatCanBeSaid(t *testing.T) {
	for help, want := range map[string]bool{"--output --platform": true, "--output": false} {
		dir := fakeEngines(t, map[string]string{"docker": `if [ "$2" = --help ]; then echo "` + help + `"; else echo "$@" > "$3"; fi`})
		archive := filepath.Join(dir, "archive")
		err := (&engine{command: "docker"}).save(t.Context(), "app", "linux/arm64", archive)
		args, _ := os.ReadFile(archive)
		if err != nil || len(args) == 0 || bytes.Contains(args, []byte("--platform linux/arm64")) != want {
			t.Errorf("%s: got %q, %v", help, args, err)
		}
	}
}

func TestAGatewayThatIsNotThisMachineIsNoticed(t *testing.T) {
	for host, want := range map[string]bool{"127.0.0.1": true, cluster.PlaceholderIP: false} {
		err := (&Cluster{host: host}).ReachHost()
		if (err == nil) != want {
			t.Errorf("%s: got %v", host, err)
		}
	}
}
