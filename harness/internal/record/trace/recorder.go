package trace

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tardy/tardy/harness/internal/base/clock"
	"github.com/tardy/tardy/harness/internal/base/redact"
)

// Recorder writes a trace as it happens, and shows each event to its listeners.
type Recorder struct {
	Secrets *redact.Secrets

	mutex     sync.Mutex
	scrubber  scrubber
	file      *LiveFile
	encoder   *json.Encoder
	clock     clock.Clock
	seq       int64
	ended     bool
	muted     bool
	err       error
	listeners []func(Event)
}

// Create starts a trace with its header. Its events are stamped by the clock.
func Create(path string, c clock.Clock, header Event) (*Recorder, error) {
	file, err := createLive(path)
	if err != nil {
		return nil, fmt.Errorf("cannot write the trace: %w", err)
	}
	r := &Recorder{Secrets: &redact.Secrets{}, file: file, clock: c, encoder: newEncoder(file)}
	r.scrubber.add(func() error { return file.rewrite(r.scrubEvent) })
	header.Type = Header
	header.Format = Format
	header.Time = time.Now().UTC()
	r.Record(header)
	return r, nil
}

func newEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// Listen has each later event shown to listen, in order. It must be quick, and must not record.
func (r *Recorder) Listen(listen func(Event)) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.listeners = append(r.listeners, listen)
}

// Record stamps and writes the event, and returns its Seq. What comes after the End event is teardown, and is dropped.
func (r *Recorder) Record(event Event) int64 {
	for _, subject := range event.Subjects {
		r.Secrets.Exempt(subject.Label, subject.Group)
		r.Secrets.Exempt(subject.Phrases...)
		if subject.Resource != nil {
			r.Secrets.Exempt(subject.Resource.Words()...)
		}
	}
	r.redact(&event)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.ended {
		return 0
	}
	r.seq++
	event.Seq = r.seq
	event.At = r.clock.Now()
	r.ended = event.Type == End
	if r.err == nil && !r.muted {
		r.err = r.encoder.Encode(event)
	}
	for _, listen := range r.listeners {
		listen(event)
	}
	return event.Seq
}

// Freeze leaves the events out of the trace until end is called, and shows them only to the listeners. The trace then
// ends as if no time had passed, with the notes and the last event.
func (r *Recorder) Freeze() (end func(notes []string, last Event)) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.muted = true
	at := r.clock.Now()
	seq := r.seq
	return func(notes []string, last Event) {
		var events []Event
		for _, note := range notes {
			events = append(events, Event{Type: Note, Message: note})
		}
		r.endWith(append(events, last), seq, at)
	}
}

func (r *Recorder) endWith(events []Event, seq int64, at time.Duration) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.ended = true
	for _, event := range events {
		seq++
		r.redact(&event)
		event.Seq = seq
		event.At = at
		if r.err == nil {
			r.err = r.encoder.Encode(event)
		}
	}
}

// Notef records something that the user should know and that is no finding.
func (r *Recorder) Notef(format string, args ...any) {
	r.Record(Event{Type: Note, Message: fmt.Sprintf(format, args...)})
}

func (r *Recorder) redact(event *Event) {
	event.Message = r.Secrets.Redact(event.Message)
	for _, lines := range []*[]string{&event.Output, &event.Unmet, &event.Differences} {
		*lines = slices.Clone(*lines)
		for i, line := range *lines {
			(*lines)[i] = r.Secrets.Redact(line)
		}
	}
	event.Labels = maps.Clone(event.Labels)
	for key, value := range event.Labels {
		event.Labels[key] = r.Secrets.Redact(value)
	}
	event.Conditions = slices.Clone(event.Conditions)
	for i, condition := range event.Conditions {
		event.Conditions[i].Reason = r.Secrets.Redact(condition.Reason)
		event.Conditions[i].Message = r.Secrets.Redact(condition.Message)
	}
}

// Flush lets the trace so far be read back.
func (r *Recorder) Flush() error {
	err := r.file.Flush()
	if err != nil {
		return fmt.Errorf("cannot write the trace: %w", err)
	}
	return nil
}

// Close returns the first error of any write. From here on the files are scrubbed only by Scrub.
func (r *Recorder) Close() error {
	r.scrubber.stop()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.ended = true
	err := errors.Join(r.err, r.file.Close())
	if err != nil {
		return fmt.Errorf("cannot write the trace: %w", err)
	}
	return nil
}
