package images_test

import (
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/scenario"
)

func TestTheMostSpecificKeyWins(t *testing.T) {
	mapped := map[string]scenario.Image{}
	for _, key := range []string{"*", "quay.io/*", "quay.io/team/app", "quay.io/team/app:2", "busybox", "localhost:5000/app"} {
		mapped[key] = scenario.Image{Pull: true}
	}
	for image, want := range map[string]string{
		"quay.io/team/app:1": "quay.io/team/app", "quay.io/team/app:2": "quay.io/team/app:2", "quay.io/team/app:1@sha256:0a": "quay.io/team/app",
		"quay.io/team/application": "quay.io/*", "docker.io/library/busybox:1.37": "busybox", "example.com/busybox": "*",
		"localhost:5000/app:1": "localhost:5000/app",
	} {
		got := images.Match(mapped, image)
		if got != want {
			t.Errorf("%s matches %q, want %q", image, got, want)
		}
	}
}

func TestWhatALocalBuildReplaces(t *testing.T) {
	has := func(name string) bool { return name == "sh" || name == "manager" }
	for command, want := range map[string]string{
		"": "/bin/manager --arg", "/operator run": "/bin/manager run --arg", "sh -c": "sh -c --arg", "manager": "/bin/manager --arg",
	} {
		got := strings.Join(images.BuildCommand([]string{"/bin/manager"}, strings.Fields(command), []string{"--arg"}, has), " ")
		if got != want {
			t.Errorf("%q runs %q, want %q", command, got, want)
		}
	}
}
