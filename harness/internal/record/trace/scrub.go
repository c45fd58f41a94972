package trace

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/tardy/tardy/harness/internal/base/redact"
)

// A program may print a password first and store it later. Scrubbing hides what was written before it was known to be
// secret. It does not wait for the trial's end, since the files of a run that is killed get uploaded too.
const (
	// scrubAfter lets one pass serve all the Secrets that come together.
	scrubAfter = 100 * time.Millisecond
	// restFactor keeps a trial with long logs and many Secrets from spending more than a tenth of a core on this.
	restFactor = 10
)

// scrubber runs the passes over a trial's files.
type scrubber struct {
	// running is held during a pass.
	running sync.Mutex

	mutex sync.Mutex
	files []func() error
	// next is nil unless a pass is due, and took is how long the last one did.
	next    *time.Timer
	took    time.Duration
	stopped bool
}

func (s *scrubber) add(scrub func() error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.files = append(s.files, scrub)
}

func (s *scrubber) schedule() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.next == nil && !s.stopped {
		s.next = time.AfterFunc(max(scrubAfter, restFactor*s.took), s.runUnlessStopped)
	}
}

func (s *scrubber) runUnlessStopped() {
	s.running.Lock()
	defer s.running.Unlock()
	s.mutex.Lock()
	stopped := s.stopped
	s.mutex.Unlock()
	if !stopped {
		_ = s.pass() // the last pass reports what fails
	}
}

func (s *scrubber) run() error {
	s.running.Lock()
	defer s.running.Unlock()
	return s.pass()
}

func (s *scrubber) pass() error {
	began := time.Now()
	var problems []error
	for _, scrub := range s.begin() {
		problems = append(problems, scrub())
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.took = time.Since(began)
	return errors.Join(problems...)
}

// begin returns the files for a pass, which makes the one that is due needless.
func (s *scrubber) begin() []func() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.next != nil {
		s.next.Stop()
		s.next = nil
	}
	return slices.Clone(s.files)
}

func (s *scrubber) stop() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.stopped = true
}

// Hide keeps the secrets out of the trace and the logs, and must be called before anything else uses the recorder.
// The caller's own files are scrubbed along with those, by saveAgain.
func (r *Recorder) Hide(secrets *redact.Secrets, saveAgain func() error) {
	r.Secrets = secrets
	r.scrubber.add(saveAgain)
	secrets.OnNew(r.scrubber.schedule)
}

// CreateLog makes a file of plain lines that is scrubbed along with the trace.
func (r *Recorder) CreateLog(path string) (*LiveFile, error) {
	file, err := createLive(path)
	if err == nil {
		r.scrubber.add(func() error { return file.rewrite(r.scrubLine) })
	}
	return file, err
}

// Scrub brings all the files up to date with the secrets that are known now, whether or not they have been closed.
func (r *Recorder) Scrub() error { return r.scrubber.run() }

func (r *Recorder) scrubLine(line []byte) ([]byte, error) {
	return []byte(r.Secrets.Redact(string(line))), nil
}

func (r *Recorder) scrubEvent(line []byte) ([]byte, error) {
	if !r.Secrets.MayBeIn(line) {
		return line, nil
	}
	var event Event
	err := json.Unmarshal(line, &event)
	if err != nil {
		return nil, err
	}
	r.redact(&event)
	var clean bytes.Buffer
	err = newEncoder(&clean).Encode(event)
	return clean.Bytes(), err
}
