package image_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/crane"
	imagev1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/tardy/tardy/harness/internal/host/image"
	"github.com/tardy/tardy/internal/imagetest"
)

func unpack(t *testing.T, config imagev1.Config, layers ...[]imagetest.Entry) (image.Image, error) {
	t.Helper()
	t.Setenv("TARDY_CACHE", t.TempDir())
	built, err := imagetest.Build(config, layers...)
	archive := filepath.Join(t.TempDir(), "image.tar")
	if err == nil {
		err = crane.Save(built, "example.com/app:1", archive)
	}
	if err != nil {
		t.Fatal(err)
	}
	source, err := image.FromArchive(t.Context(), archive, "example.com/app:1")
	if err != nil {
		t.Fatal(err)
	}
	unpacked, err := source.Unpack(t.Context())
	return unpacked, errors.Join(err, source.Close())
}

func TestLaterLayersReplaceAndRemove(t *testing.T) {
	unpacked, err := unpack(t, imagev1.Config{},
		[]imagetest.Entry{{Path: "usr/bin/a", Content: "old"}, {Path: "bin", Link: "usr/bin"}, {Path: "gone", Content: "x"}, {Path: "data/old", Content: "x"}},
		[]imagetest.Entry{{Path: "bin/a", Content: "new"}, {Path: ".wh.gone"}, {Path: "data/.wh..wh..opq"}, {Path: "data/new", Content: "x"}})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"usr/bin/a": "new", "gone": "", "data/old": "", "data/new": "x"} {
		content, _ := os.ReadFile(filepath.Join(unpacked.Root, name))
		if string(content) != want {
			t.Errorf("%s holds %q, want %q", name, content, want)
		}
	}
}

func TestNothingIsWrittenOutsideTheImage(t *testing.T) {
	outside := t.TempDir()
	kept := filepath.Join(outside, "kept")
	err := os.WriteFile(kept, []byte("mine"), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	up := strings.Repeat("../", 20) + outside
	for _, entries := range [][]imagetest.Entry{
		{{Path: up + "/new", Content: "x"}},
		{{Path: "link", Link: outside}, {Path: "link/new", Content: "x"}},
		{{Path: "link", Link: up}, {Path: "link/.wh.kept"}},
		{{Path: "link", Link: kept}, {Path: "link", Content: "theirs"}},
	} {
		_, _ = unpack(t, imagev1.Config{}, entries) // refusing it is as good as keeping it inside
		found, _ := os.ReadDir(outside)
		content, _ := os.ReadFile(kept)
		if len(found) != 1 || string(content) != "mine" {
			t.Errorf("%v leaves %v and %q", entries, found, content)
		}
	}
}

func TestTheUserComesFromTheImagesOwnFiles(t *testing.T) {
	files := []imagetest.Entry{{Path: "etc/passwd", Content: "root:x:0:0::/root:/bin/sh\napp:x:1000:1001::/home/app:/bin/sh\n"}, {Path: "etc/group", Content: "staff:x:50:\n"}}
	for _, c := range []struct {
		written string
		id      *int64
		want    image.User
	}{
		{"", nil, image.User{Home: "/root"}},
		{"app", nil, image.User{UID: 1000, GID: 1001, Home: "/home/app"}},
		{"app:staff", nil, image.User{UID: 1000, GID: 50, Home: "/home/app"}},
		{"65532:65532", nil, image.User{UID: 65532, GID: 65532, Home: "/"}},
		{"app:staff", new(int64(7)), image.User{UID: 7, Home: "/"}},
	} {
		unpacked, unpackErr := unpack(t, imagev1.Config{User: c.written}, files)
		got, err := unpacked.User(c.id, nil)
		if got != c.want || err != nil || unpackErr != nil {
			t.Errorf("%q gives %+v and %v, want %+v", c.written, got, errors.Join(unpackErr, err), c.want)
		}
	}
}
