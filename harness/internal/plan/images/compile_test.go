package images_test

import (
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"testing"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
)

func saying(word string) string { return "package main\nfunc main() { print(" + word + ") }" }

func goProject(t *testing.T) *plan.Plan {
	t.Helper()
	t.Setenv("TARDY_CACHE", t.TempDir())
	return plantest.Draw(t, "images: {app: 'go:./cmd/app'}", map[string]string{
		"go.mod": "module example.com/app", "cmd/app/main.go": saying("1"), "lib/lib.go": "package lib",
	})
}

func TestAGoCommandIsBuiltAgainAfterAChange(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the command is built for Linux")
	}
	p := goProject(t)
	for _, step := range []struct{ word, want string }{{"1", "^1$"}, {"2", "^2$"}, {"oops", `s.yaml:4: images.app: go build fails(?s).*main.go:2.*oops`}} {
		err := os.WriteFile(p.Absolute("cmd/app/main.go"), []byte(saying(step.word)), 0o644)
		if err != nil {
			t.Fatal(err)
		}
		var got []byte
		err = new(images.Store).Compile(t.Context(), p, func(string) {})
		if input.IsError(err) {
			got = []byte(err.Error())
		} else if err == nil {
			build, _ := images.Build(p, p.Images["app"])
			got, err = exec.Command(build[0]).CombinedOutput()
		}
		if !regexp.MustCompile(step.want).Match(got) {
			t.Errorf("with %s, got %q and %v", step.word, got, err)
		}
	}
}

func TestWhatIsNoGoCommandIsRefusedBeforeItIsBuilt(t *testing.T) {
	p := goProject(t)
	t.Setenv("PATH", "")
	for folder, want := range map[string]string{"absent": "cannot read", "cmd/app/main.go": "is a file", "lib": "no Go package main", "cmd/app": "go is not on PATH"} {
		err := images.CheckGo(p, folder)
		if err == nil || !regexp.MustCompile(want).MatchString(err.Error()) {
			t.Errorf("%s gives %v, want /%s/", folder, err, want)
		}
	}
}
