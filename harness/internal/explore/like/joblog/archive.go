package joblog

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"

	"github.com/tardy/tardy/harness/internal/base/input"
)

// tarMagicAt is where a tar file says that it is one.
const tarMagicAt = 257

// stream goes by the first bytes and not by the name, which standard input lacks.
func (r *reader) stream(ctx context.Context, name string, source io.Reader, depth int) error {
	content := bufio.NewReaderSize(r.limited(ctx, name, source, depth), longestLine)
	head, err := content.Peek(2 * tarMagicAt)
	if err != nil && !errors.Is(err, io.EOF) {
		return blame(name, err)
	}
	var unpack func(context.Context, string, io.Reader, int) error
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		unpack, err = r.gunzip, r.checkGzip(name, source)
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		unpack, err = r.unzip, nil
	case bytes.HasPrefix(head[min(len(head), tarMagicAt):], []byte("ustar")) && bytes.IndexByte(head, 0) >= 0:
		unpack, err = r.untar, nil
	default:
		return blame(name, r.text(name, content))
	}
	if depth == r.limits.Nesting {
		return input.Position{File: name}.Errorf("archives lie more than %d deep within each other; unpack the outer ones", r.limits.Nesting)
	}
	if err != nil {
		return err
	}
	return blame(name, unpack(ctx, name, content, depth+1))
}

// checkGzip reads the size that the last four bytes of a .gz state.
func (r *reader) checkGzip(name string, source io.Reader) error {
	file, isFile := source.(*os.File)
	if !isFile {
		return nil
	}
	var size uint32
	info, err := file.Stat()
	if err == nil && binary.Read(io.NewSectionReader(file, info.Size()-4, 4), binary.LittleEndian, &size) == nil && int64(size) > r.limits.Unpacked {
		return input.Position{File: name}.Errorf("the log unpacks to more than the limit of %d MiB, or else this .gz was cut short", r.limits.Unpacked>>20)
	}
	return nil
}

func (r *reader) gunzip(ctx context.Context, name string, content io.Reader, depth int) error {
	unpacked, err := gzip.NewReader(content)
	if err != nil {
		return err
	}
	return r.stream(ctx, name, unpacked, depth)
}

func (r *reader) untar(ctx context.Context, name string, content io.Reader, depth int) error {
	archive := tar.NewReader(content)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = r.check(name, 0, r.unpacked+header.Size)
		}
		if err == nil {
			err = r.stream(ctx, name+"/"+header.Name, archive, depth)
		}
		if err != nil {
			return err
		}
	}
}

// unzip needs a file, since a zip is read from its end. That has no name, so it is gone however Tardy ends.
func (r *reader) unzip(ctx context.Context, name string, content io.Reader, depth int) error {
	spool, err := os.CreateTemp("", "tardy-log-")
	if err != nil {
		return err
	}
	defer spool.Close()
	err = os.Remove(spool.Name())
	size, copyErr := io.Copy(spool, content)
	if err != nil || copyErr != nil {
		return cmp.Or(err, copyErr)
	}
	archive, err := zip.NewReader(spool, size)
	if err != nil {
		return err
	}
	stated := r.unpacked
	for _, member := range archive.File {
		stated += int64(min(member.UncompressedSize64, uint64(r.limits.Unpacked)+1))
	}
	err = r.check(name, 0, stated)
	for _, member := range archive.File {
		if err == nil {
			err = r.member(ctx, name+"/"+member.Name, member, depth)
		}
	}
	return err
}

func (r *reader) member(ctx context.Context, name string, member *zip.File, depth int) error {
	content, err := member.Open()
	if err != nil {
		return blame(name, err)
	}
	defer content.Close()
	return r.stream(ctx, name, content, depth)
}
