package like

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/tardy/tardy/harness/internal/base/input"
)

func logOf(t testing.TB, lines ...string) *Log {
	t.Helper()
	l, err := Read(t.Context(), "-", strings.NewReader(strings.Join(lines, "\n")))
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// madeUp returns a word that is seldom the same, and that no rule takes for a number or a generated name.
func madeUp(random *rand.Rand) string {
	word := make([]byte, 8)
	for i := range word {
		word[i] = 'g' + byte(random.IntN(20))
	}
	return string(word)
}

func TestALongLogKeepsItsCluesAndItsLastComplaints(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	lines := []string{`secrets "ca" not found`, "the first error of many"}
	for range keptBytes / 1000 {
		lines = append(lines, "error "+madeUp(random)+strings.Repeat(".", 1000), "all is well with "+madeUp(random))
	}
	l := logOf(t, append(lines, "the last error of many")...)
	has := func(text string) bool {
		return slices.ContainsFunc(l.complaints, func(c complaint) bool { return strings.HasPrefix(c.text, text) })
	}
	if !has(lines[0]) || has(lines[1]) || !has("the last") || has("all is well") || l.Describe().LeftOut == 0 {
		t.Errorf("it kept %d, from %.30q, and left out %d", len(l.complaints), l.complaints[1].text, l.leftOut)
	}
}

func TestARepeatedComplaintIsKeptOnce(t *testing.T) {
	l := logOf(t, "10:00:01 attempt 1 failed", "10:00:02 attempt 2 failed", "+ echo it failed", "done")
	if len(l.complaints) != 1 || l.complaints[0].at.Line != 1 || l.IsSilent() || !logOf(t, "done").IsSilent() {
		t.Errorf("got %+v", l.complaints)
	}
}

func TestWhichTestsHaveFailed(t *testing.T) {
	l := logOf(t, "--- FAIL: TestScale (3.20s)", "--- PASS: TestFailedUpgrade (1.00s)", "  [FAIL] A site [It] serves its pages [slow]", "    --- FAIL: chainsaw/new-theme (9s)")
	for name, want := range map[string]bool{
		"TestScale": true, "A site serves its pages": true, "new-theme": true,
		"TestScaleDown": false, "TestFailedUpgrade": false, "A site is deleted": false, "": false,
	} {
		if l.HasFailed(name) != want {
			t.Errorf("%q: want %v", name, want)
		}
	}
}

func FuzzLogs(f *testing.F) {
	const line = "2026-03-04T10:11:12.1234567Z \x1b[31mError\x1b[0m: secrets \"ca-x7k2p\" not found in /tmp/a/*.yaml\r\n"
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, line) // into memory
	_ = w.Close()
	for _, seed := range []string{line, packed.String(), "PK\x03\x04", "\xff\xfee\x00r\x00r\x00", `{"log":"failed calling webhook \"a\"\n"}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		l, err := Read(t.Context(), "-", bytes.NewReader(content))
		if err != nil && !input.IsError(err) {
			t.Fatalf("a log is bad input at worst, but: %v", err)
		}
		for _, c := range l.complaints {
			if !utf8.ValidString(c.text) || !patternOf(c.gist).MatchString(c.gist) {
				t.Errorf("%q is not text, or not like itself", c.text)
			}
			for w := range wordsOf(strings.ReplaceAll(excerpt(c.text, ""), hidden, "")) {
				t.Errorf("a word at %d of %q would be saved, which no trial has printed", w.start, c.text)
			}
		}
	})
}

// BenchmarkRead reads a job's log, whose lines repeat but for their numbers, and one in which each is a new complaint.
func BenchmarkRead(b *testing.B) {
	usual := []string{
		`{"level":"info","ts":"2026-03-04T10:11:12Z","msg":"reconciled","controller":"widget","name":"web-%[1]d","reconcileID":"%[1]x"}`,
		`I0304 10:11:12.%d       1 reflector.go:376] Caches populated for *v1.Secret from pkg/mod/k8s.io/client-go/tools/cache/reflector.go:251`,
		"\x1b[1mSTEP:\x1b[0m waiting for the pod web-%d to be ready \x1b[38;5;243m@ 03/04/26 10:11:12.123\x1b[0m",
		`{"level":"error","msg":"Reconciler error","error":"Operation cannot be fulfilled on widgets.example.com \"web-%d\": the object has been modified"}`,
	}
	random := rand.New(rand.NewPCG(1, 1))
	for _, c := range []struct {
		name string
		line func(i int) string
	}{
		{"usual", func(i int) string { return fmt.Sprintf(usual[i%len(usual)], i) }},
		{"all-different", func(i int) string { return fmt.Sprintf(usual[i%len(usual)], i) + " failed for " + madeUp(random) }},
	} {
		for _, megabytes := range []int{20, 200} {
			b.Run(fmt.Sprintf("%s/%dMB", c.name, megabytes), func(b *testing.B) {
				path := writeLog(b, megabytes*1e6, c.line)
				b.SetBytes(int64(megabytes) * 1e6)
				peak := watchHeap(b)
				for b.Loop() {
					l, err := Read(b.Context(), path, nil)
					if err != nil || l.IsSilent() {
						b.Fatal("it found no complaint:", err)
					}
				}
				b.ReportMetric(float64(<-peak)/1e6, "peak-heap-MB")
			})
		}
	}
}

func writeLog(b *testing.B, size int, line func(i int) string) string {
	file, err := os.Create(filepath.Join(b.TempDir(), "job.log"))
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	out := bufio.NewWriter(file)
	for i, written := 0, 0; written < size; i++ {
		n, _ := fmt.Fprintf(out, "2026-03-04T10:11:12.%07dZ %s\n", i, line(i)) // Flush reports it
		written += n
	}
	err = out.Flush()
	if err != nil {
		b.Fatal(err)
	}
	return file.Name()
}

// watchHeap offers the most that has been in use so far.
func watchHeap(b *testing.B) <-chan uint64 {
	runtime.GC()
	peak := make(chan uint64)
	go func() {
		var most uint64
		for {
			var stats runtime.MemStats
			runtime.ReadMemStats(&stats)
			most = max(most, stats.HeapInuse)
			select {
			case peak <- most:
				return
			case <-b.Context().Done():
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	}()
	return peak
}
