package trace

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Scrub follows Close, and the closing of the logs beside the trace. It hides what was recorded before it was known to
// be secret, such as a password that a program printed and then stored.
func (r *Recorder) Scrub() error {
	folder := filepath.Dir(r.path)
	entries, err := os.ReadDir(folder)
	if err != nil {
		return fmt.Errorf("looking for logs to scrub: %w", err)
	}
	problems := []error{rewrite(r.path, r.scrubEvent)}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".log" {
			problems = append(problems, rewrite(filepath.Join(folder, entry.Name()), r.scrubLine))
		}
	}
	return errors.Join(problems...)
}

func (r *Recorder) scrubLine(w io.Writer, line []byte) error {
	_, err := io.WriteString(w, r.Secrets.Redact(string(line)))
	return err
}

func (r *Recorder) scrubEvent(w io.Writer, line []byte) error {
	if !r.Secrets.MayBeIn(line) {
		_, err := w.Write(line)
		return err
	}
	var event Event
	err := json.Unmarshal(line, &event)
	if err != nil {
		return err
	}
	r.redact(&event)
	return newEncoder(w).Encode(event)
}

// rewrite replaces a file in one step, and leaves it as it was if anything fails.
func rewrite(path string, change func(w io.Writer, line []byte) error) error {
	fresh := path + ".new"
	defer os.Remove(fresh)
	err := copyLines(fresh, path, change)
	if err == nil {
		err = os.Rename(fresh, path)
	}
	if err != nil {
		return fmt.Errorf("hiding secrets in %s: %w", path, err)
	}
	return nil
}

func copyLines(to, from string, change func(w io.Writer, line []byte) error) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	defer target.Close()
	reader := bufio.NewReaderSize(source, bufferSize)
	writer := bufio.NewWriterSize(target, bufferSize)
	for {
		line, err := reader.ReadBytes('\n')
		if len(line) == 0 && errors.Is(err, io.EOF) {
			return writer.Flush()
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		err = change(writer, line)
		if err != nil {
			return err
		}
	}
}
