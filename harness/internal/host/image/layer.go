package image

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	securejoin "github.com/cyphar/filepath-securejoin"
	imagev1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/sys/unix"
)

func unpackLayer(ctx context.Context, layer imagev1.Layer, wanted imagev1.Hash, root string) error {
	content, err := layer.Uncompressed()
	if err != nil {
		return err
	}
	defer content.Close()
	digest := sha256.New()
	err = extract(ctx, io.TeeReader(content, digest), root)
	if err != nil {
		return err
	}
	_, err = io.Copy(digest, content) // the padding after the last entry
	if err != nil {
		return err
	}
	if hex.EncodeToString(digest.Sum(nil)) != wanted.Hex {
		return errors.New("it is damaged: its contents do not have the digest that the image gives")
	}
	return nil
}

// The names by which a layer removes one entry of the layers below it, and all of a folder's.
const (
	whiteout = ".wh."
	opaque   = ".wh..wh..opq"
)

// extraction puts one archive on top of what a folder holds.
type extraction struct {
	root string
	// own holds the paths that this archive has written, and the folders around them. Its whiteouts leave those alone.
	own map[string]bool
}

// extract follows links as if the folder were the root, so that no entry leads outside it.
func extract(ctx context.Context, archive io.Reader, root string) error {
	e := extraction{root: root, own: map[string]bool{root: true}}
	entries := tar.NewReader(archive)
	for ctx.Err() == nil {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("it is damaged: %w", err)
		}
		err = e.add(header, entries)
		if err != nil {
			return fmt.Errorf("%s: %w", header.Name, err)
		}
	}
	return context.Cause(ctx)
}

// place follows the links on the way to an entry, but not the entry itself.
func (e extraction) place(name string) (folder, base string, err error) {
	folder, base = path.Split(path.Clean("/" + name))
	folder, err = securejoin.SecureJoin(e.root, folder)
	return folder, base, err
}

func (e extraction) add(header *tar.Header, content io.Reader) error {
	folder, base, err := e.place(header.Name)
	if err != nil || base == "" {
		return err
	}
	removed, isWhiteout := strings.CutPrefix(base, whiteout)
	switch {
	case base == opaque:
		return e.clear(folder)
	case isWhiteout && (!filepath.IsLocal(removed) || removed == "."):
		return errors.New("it removes something outside its folder")
	case isWhiteout:
		return e.removeLower(filepath.Join(folder, removed))
	}
	err = os.MkdirAll(folder, 0o755)
	if err != nil {
		return err
	}
	target := filepath.Join(folder, base)
	for at := target; !e.own[at]; at = filepath.Dir(at) {
		e.own[at] = true
	}
	return e.write(target, header, content)
}

func (e extraction) clear(folder string) error {
	entries, _ := os.ReadDir(folder) // the layers below need not have it
	for _, entry := range entries {
		err := e.removeLower(filepath.Join(folder, entry.Name()))
		if err != nil {
			return err
		}
	}
	return nil
}

func (e extraction) removeLower(target string) error {
	if !e.own[target] {
		return os.RemoveAll(target)
	}
	if isFolder(target) {
		return e.clear(target)
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// write leaves devices out. Every file belongs to the container's one user, who must be able to read and replace it.
func (e extraction) write(target string, header *tar.Header, content io.Reader) error {
	mode := header.FileInfo().Mode().Perm()
	if header.Typeflag == tar.TypeDir && isFolder(target) {
		return nil
	}
	err := os.RemoveAll(target)
	if err != nil {
		return err
	}
	switch header.Typeflag {
	case tar.TypeDir:
		return os.Mkdir(target, mode|0o700)
	case tar.TypeSymlink:
		return os.Symlink(header.Linkname, target)
	case tar.TypeLink:
		folder, base, err := e.place(header.Linkname)
		if err != nil {
			return err
		}
		return unix.Linkat(unix.AT_FDCWD, filepath.Join(folder, base), unix.AT_FDCWD, target, 0)
	case tar.TypeReg:
		return writeFile(target, content, mode|0o400)
	}
	return nil
}

func writeFile(path string, content io.Reader, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
