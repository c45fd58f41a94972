package image_test

import (
	"syscall"
	"testing"

	imagev1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/tardy/tardy/harness/internal/host/image"
)

func TestEachSpellingOfAStopSignal(t *testing.T) {
	for written, want := range map[string]syscall.Signal{
		"": syscall.SIGTERM, "SIGQUIT": syscall.SIGQUIT, "int": syscall.SIGINT, "9": syscall.SIGKILL, "SIGRTMIN+3": 37, "SIGNONE": 0, "99": 0,
	} {
		got, err := image.Image{Config: imagev1.Config{StopSignal: written}}.StopSignal()
		if got != want || (err != nil) != (want == 0) {
			t.Errorf("%q gives %d and %v", written, got, err)
		}
	}
}
