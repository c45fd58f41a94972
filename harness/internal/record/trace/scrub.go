package trace

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
)

// Scrub follows Close, and the closing of the logs beside the trace. It hides what a program printed before it was
// known to be secret, such as a password that it then stored.
func (r *Recorder) Scrub() error {
	folder := filepath.Dir(r.file.Name())
	entries, err := os.ReadDir(folder)
	leaked := false
	for _, entry := range entries {
		if path := filepath.Join(folder, entry.Name()); filepath.Ext(path) == ".log" {
			data, readErr := os.ReadFile(path)
			if clean := r.Secrets.Redact(string(data)); readErr == nil && clean != string(data) {
				leaked, err = true, errors.Join(err, os.WriteFile(path, []byte(clean), 0o644))
			}
		}
	}
	if !leaked {
		return err
	}
	data, readErr := os.ReadFile(r.file.Name())
	var clean bytes.Buffer
	encoder := json.NewEncoder(&clean)
	encoder.SetEscapeHTML(false)
	for line := range bytes.Lines(data) {
		var event Event
		if json.Unmarshal(line, &event) == nil {
			r.redact(&event)
			err = errors.Join(err, encoder.Encode(event))
		}
	}
	return cmp.Or(err, readErr, os.WriteFile(r.file.Name(), clean.Bytes(), 0o644))
}
