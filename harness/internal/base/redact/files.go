package redact

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// EachLine passes each line to visit, with its newline and however long it is.
func EachLine(from io.Reader, visit func(line []byte) error) error {
	reader := bufio.NewReaderSize(from, 64<<10)
	for {
		line, readErr := reader.ReadBytes('\n')
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return readErr
		}
		if len(line) == 0 {
			return nil
		}
		err := visit(line)
		if err != nil {
			return err
		}
	}
}

// CopyFolder copies the files that another tool has written, without the secrets in them.
func (s *Secrets) CopyFolder(to, from string) error {
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir():
			err = os.MkdirAll(filepath.Join(to, name), 0o755)
		case entry.Type().IsRegular():
			err = s.copyFile(filepath.Join(to, name), filepath.Join(from, name))
		}
		if err != nil {
			return fmt.Errorf("copying %s without its secrets: %w", name, err)
		}
		return nil
	})
}

func (s *Secrets) copyFile(to, from string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	writer := bufio.NewWriter(target)
	err = EachLine(source, func(line []byte) error {
		_, err := writer.WriteString(s.Redact(string(line)))
		return err
	})
	return errors.Join(err, writer.Flush(), target.Close())
}
