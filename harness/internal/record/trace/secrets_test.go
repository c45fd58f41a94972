package trace_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tardy/tardy/harness/internal/base/clock"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

func TestRedact(t *testing.T) {
	var secrets trace.Secrets
	secrets.Add([]byte(`pa"ss<wörd>1`), []byte("first-line-x\nsecond-line-y\n"), []byte("postgres"), []byte("short"), []byte("not found"))
	secrets.Exempt("postgres-ca")
	for text, want := range map[string]string{
		`is pa"ss<wörd>1.`:                   "is [redacted].",
		`{"p":"pa\"ss\u003cwörd\u003e1"}`:    `{"p":"[redacted]"}`,
		`{"p": "pa\"ss<w\u00f6rd>1"}`:        `{"p": "[redacted]"}`,
		`"{\"p\":\"pa\\\"ss<wörd>1\"}"`:      `"{\"p\":\"[redacted]\"}"`,
		"cGEic3M8d8O2cmQ+MQ==":               "[redacted]",
		"second-line-y":                      "[redacted]",
		`"first-lin...`:                      `"[redacted]...`,
		"password=postgres":                  "password=[redacted]",
		`configmaps "postgres-ca" not found`: `configmaps "postgres-ca" not found`,
		"short":                              "short",
	} {
		got := secrets.Redact(text)
		if got != want {
			t.Errorf("%s gives %s; want %s", text, got, want)
		}
	}
}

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
