package machine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/host/container"
	"github.com/tardy/tardy/harness/internal/host/engine"
)

func TestOnLinuxAContainerHasTheMachinesFoldersButNotItsSockets(t *testing.T) {
	root := t.TempDir()
	for _, file := range []string{"data/file", "etc/passwd", "proc/1", "run/docker.sock", "swapfile"} {
		write(t, filepath.Join(root, file), "")
	}
	got := wholeMachine(root, []string{root, "", "/dev/null"})
	if !slices.Equal(got, []string{engine.Bind("/data", "/data"), engine.Bind("/etc", "/etc", "readonly")}) {
		t.Error(got)
	}
}

func TestWithAnImageAContainerHasTheFoldersThatTheCommandNames(t *testing.T) {
	top := container.Resolved(t.TempDir())
	for _, folder := range []string{"home/project", "home-2/charts", "results", "builds", "scenarios", "other"} {
		write(t, filepath.Join(top, folder, "file"), "")
	}
	err := os.Symlink("results", top+"/link")
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(top + "/home/project")
	for name, value := range map[string]string{"HOME": top + "/home", "TARDY_CACHE": top + "/home/cache", "GITHUB_STEP_SUMMARY": "", "GOCACHE": ""} {
		t.Setenv(name, value)
	}
	args := []string{"explore", "--chart", "../../home-2/charts", "--out=" + top + "/link/new/folder", "--image=app=go:" + top + "/builds", "--", "/bin/sh", "/missing"}
	flags, err := view(false, needs{folders: []string{top + "/scenarios"}}, args)
	want := binds([]string{top + "/builds", top + "/home", top + "/home-2/charts", top + "/link", top + "/results", top + "/scenarios"})
	got := slices.DeleteFunc(slices.Clone(flags), func(flag string) bool { return !strings.Contains(flag, "target="+top) })
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	for _, covered := range []string{"/", "/bin", "/usr/bin"} {
		if slices.ContainsFunc(flags, func(flag string) bool { return strings.HasSuffix(flag, "target="+covered) }) {
			t.Errorf("the image's %s is covered", covered)
		}
	}
}

func TestVariablesArePassedByNameAlone(t *testing.T) {
	environment := []string{"TOKEN=secret", "PATH=/opt/homebrew/bin", "LC_ALL=C", "DOCKER_HOST=unix:///x", "=odd"}
	for ownSystem, want := range map[bool]string{true: "--env=TOKEN --env=PATH --env=LC_ALL", false: "--env=TOKEN"} {
		got := strings.Join(variables(environment, ownSystem), " ")
		if got != want {
			t.Errorf("got %s; want %s", got, want)
		}
	}
}
