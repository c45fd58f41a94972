package engine

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"strings"
)

// HasImage reports whether a container can be made of the image without a pull.
func (e Engine) HasImage(ctx context.Context, name string) bool {
	_, err := e.ask(ctx, nil, "image", "inspect", "--format", "{{.Id}}", "--", name)
	return err == nil
}

// Pull gets an image from its registry.
func (e Engine) Pull(ctx context.Context, name string) error {
	_, err := e.ask(ctx, nil, "pull", "--", name)
	return err
}

// Build makes an image from a Dockerfile that needs no other file.
func (e Engine) Build(ctx context.Context, name, dockerfile string) error {
	_, err := e.ask(ctx, strings.NewReader(dockerfile), "build", "--tag", name, "-")
	return err
}

// ImportEmpty makes an image that has no file, which needs neither a registry nor a builder.
func (e Engine) ImportEmpty(ctx context.Context, name string) error {
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	err := errors.Join(archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "run/", Mode: 0o755}), archive.Close())
	if err == nil {
		_, err = e.ask(ctx, &layer, "import", "-", name)
	}
	return err
}
