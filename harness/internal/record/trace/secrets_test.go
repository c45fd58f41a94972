package trace_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tardy/tardy/harness/internal/base/clock"
	"github.com/tardy/tardy/harness/internal/base/redact"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

func record(t *testing.T, event trace.Event) (*trace.Recorder, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), trace.FileName)
	recorder, err := trace.Create(path, clock.Real(), trace.Event{})
	if err != nil {
		t.Fatal(err)
	}
	recorder.Record(event)
	recorder.Record(trace.Event{Type: trace.End})
	err = recorder.Close()
	if err != nil {
		t.Fatal(err)
	}
	recorder.Secrets.Add([]byte("correct-horse"))
	return recorder, path
}

func TestScrubHidesWhatBecameSecretLater(t *testing.T) {
	recorder, path := record(t, trace.Event{Type: trace.KubeEvent, Message: "made correct-horse"})
	err := recorder.Scrub()
	if err != nil {
		t.Fatal(err)
	}
	events, err := trace.Read(path)
	if err != nil || events[1].Message != "made [redacted]" {
		t.Errorf("got %+v, %v", events, err)
	}
}

func TestScrubKeepsATraceThatItCannotRead(t *testing.T) {
	recorder, path := record(t, trace.Event{Type: trace.Note})
	const damaged = "{\"seq\":1}\n{correct-horse\n"
	err := os.WriteFile(path, []byte(damaged), 0o644)
	if err != nil {
		t.Fatal(err)
	}
	err = recorder.Scrub()
	left, _ := os.ReadFile(path)
	if err == nil || string(left) != damaged {
		t.Errorf("got %v, and the trace is now %q", err, left)
	}
}

func TestFilesAreScrubbedWhileTheyAreWritten(t *testing.T) {
	folder := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		recorder, err := trace.Create(filepath.Join(folder, trace.FileName), clock.Real(), trace.Event{})
		if err != nil {
			t.Fatal(err)
		}
		saves := 0
		recorder.Hide(&redact.Secrets{}, func() error { saves++; return nil })
		log, err := recorder.CreateLog(filepath.Join(folder, "gate.log"))
		if err != nil {
			t.Fatal(err)
		}
		say := func(line string) {
			recorder.Record(trace.Event{Type: trace.Log, Message: line})
			_, _ = log.Write([]byte(line + "\n"))
		}
		say("made correct-horse")
		recorder.Secrets.Add([]byte("correct-horse"))
		time.Sleep(time.Second)
		say("and went on")
		recorder.Record(trace.Event{Type: trace.End})
		time.Sleep(time.Second)
		events, err := trace.Read(filepath.Join(folder, trace.FileName))
		if err != nil || len(events) != 4 || events[1].Message != "made [redacted]" {
			t.Errorf("the trace has %+v, %v", events, err)
		}
		lines, _ := os.ReadFile(filepath.Join(folder, "gate.log"))
		if string(lines) != "made [redacted]\nand went on\n" {
			t.Errorf("the log has %q", lines)
		}
		err = errors.Join(recorder.Close(), log.Close(), recorder.Scrub())
		if err != nil || saves != 2 {
			t.Errorf("the caller's file was saved %d times, and closing gives %v", saves, err)
		}
	})
}
