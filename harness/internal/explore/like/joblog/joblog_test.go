package joblog

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/tardy/tardy/harness/internal/base/input"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// The writers below write into memory, and so cannot fail.

func gzipped(content string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	must(io.WriteString(w, content))
	_ = w.Close()
	return out.String()
}

func zipped(contents ...string) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	must(w.Create("e2e/"))
	for i, content := range contents {
		must(io.WriteString(must(w.Create(fmt.Sprintf("e2e/%d.txt", i))), content))
	}
	_ = w.Close()
	return out.String()
}

func tarred(content string) string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	_ = w.WriteHeader(&tar.Header{Name: "pod.log", Size: int64(len(content))})
	must(io.WriteString(w, content))
	_ = w.Close()
	return out.String()
}

func saved(t *testing.T, folder, name, content string) string {
	t.Helper()
	path := filepath.Join(folder, name)
	err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// read returns each line with its number, as the program printed it.
func read(t *testing.T, path string, stdin io.Reader, limits Limits) (lines []string, err error) {
	err = Read(t.Context(), path, stdin, limits, func(at input.Position, line string) {
		lines = append(lines, fmt.Sprint(at.Line, " ", Unstamped(Plain(line))))
	})
	return lines, err
}

const clean = "namespace/café created\nError: secrets \"ca\" not found\n"

var want = []string{"1 namespace/café created", `2 Error: secrets "ca" not found`}

func eachLine(format string) string {
	var out strings.Builder
	for line := range strings.Lines(clean) {
		fmt.Fprintf(&out, format+"\n", strings.TrimSpace(line))
	}
	return out.String()
}

var forms = map[string]string{
	"clean":               clean,
	"no last newline":     strings.TrimSpace(clean),
	"CRLF":                eachLine("%s\r"),
	"CR":                  strings.ReplaceAll(clean, "\n", "\r"),
	"a byte-order mark":   "\ufeff" + clean,
	"UTF-16":              must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(eachLine("%s\r"))),
	"UTF-16, big-endian":  must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)),
	"copied from a page":  strings.ReplaceAll(clean, " ", "\u00a0"),
	"colours":             eachLine("\x1b[1;31m%s\x1b[0m"),
	"GitHub's":            "\ufeff" + eachLine("2026-03-04T10:11:12.1234567Z %s"),
	"gh run view":         eachLine("e2e (1.34)\tRun tests\t2026-03-04T10:11:12.1234567Z %s"),
	"a container runtime": eachLine("2026-03-04T10:11:12.123456789+01:00 stderr F %s"),
	"Docker's JSON lines": eachLine(`{"log":%q,"stream":"stderr"}`),
	"go test -json":       eachLine(`2026-03-04T10:11:12.1234567Z {"Time":"2026-03-04T10:11:12Z","Action":"output","Output":%q}`),
	".gz":                 gzipped(clean),
	"zip":                 zipped(clean, "\x00\x01 a program"),
	".tar.gz in a zip":    zipped(gzipped(tarred(clean))),
}

func TestALogReadsTheSameHoweverItIsSaved(t *testing.T) {
	for name, content := range forms {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			file := saved(t, folder, "node/pods/job", content)
			saved(t, folder, "node/core", "\x7fELF\x00")
			must(0, os.Symlink(saved(t, t.TempDir(), "private", "error: not the log's"), filepath.Join(folder, "link")))
			for _, path := range []string{file, folder, StandardInput} {
				got, err := read(t, path, iotest.OneByteReader(strings.NewReader(content)), DefaultLimits)
				if err != nil || !slices.Equal(got, want) {
					t.Errorf("from %s: got %q, %v", path, got, err)
				}
			}
		})
	}
}

func TestAStepsOwnScriptIsLeftOut(t *testing.T) {
	log := "##[group]Run ./e2e\necho 'it failed'\n##[endgroup]\n##[group]Pods\nit failed\n"
	got := must(read(t, StandardInput, strings.NewReader(log), DefaultLimits))
	if !slices.Equal(got, []string{"3 ##[endgroup]", "4 ##[group]Pods", "5 it failed"}) {
		t.Errorf("got %q", got)
	}
}

func TestALongLineComesInPiecesAndCountsOnce(t *testing.T) {
	got := must(read(t, StandardInput, strings.NewReader(strings.Repeat("x", 2*longestLine)+"end\nnext"), DefaultLimits))
	if len(got) != 4 || got[2] != "1 end" || got[3] != "2 next" {
		t.Errorf("got %.20q", got)
	}
}

func TestLimits(t *testing.T) {
	const mebibyte = 1 << 20
	limits := Limits{Size: mebibyte, Unpacked: 2 * mebibyte, Nesting: 2}
	text := func(size int) string { return strings.Repeat("error 7\n", size/8) }
	for name, c := range map[string]struct{ within, past, says string }{
		"size":    {text(mebibyte), text(mebibyte + 8), "job: the log is larger than the limit of 1 MiB"},
		".gz":     {gzipped(text(2 * mebibyte)), gzipped(text(2*mebibyte + 8)), "job: the log unpacks to more than the limit of 2 MiB"},
		"zip":     {zipped(text(mebibyte), text(mebibyte)), zipped(text(mebibyte), text(mebibyte+8)), "job: the log unpacks to more than the limit of 2 MiB"},
		"nesting": {zipped(gzipped(clean)), zipped(zipped(gzipped(clean))), "job/e2e/0.txt/e2e/0.txt: archives lie more than 2 deep"},
	} {
		t.Run(name, func(t *testing.T) {
			must(read(t, saved(t, t.TempDir(), "job", c.within), nil, limits))
			lines, err := read(t, saved(t, t.TempDir(), "job", c.past), nil, limits)
			if !input.IsError(err) || !strings.Contains(err.Error(), c.says) || len(lines) > 0 {
				t.Errorf("after %d lines: %v", len(lines), err)
			}
			_, err = read(t, StandardInput, strings.NewReader(c.past), limits)
			if !input.IsError(err) || !strings.Contains(err.Error(), strings.Replace(c.says, "job", "standard input", 1)) {
				t.Errorf("from a pipe: %v", err)
			}
		})
	}
	folder := t.TempDir()
	saved(t, folder, "a", text(mebibyte))
	saved(t, folder, "b", clean)
	lines, err := read(t, folder, nil, limits)
	if !input.IsError(err) || len(lines) > 0 {
		t.Errorf("the files of a folder add up, but after %d lines: %v", len(lines), err)
	}
}

func TestWhatIsNoLogIsRefused(t *testing.T) {
	long := strings.Repeat(clean, 100)
	for content, says := range map[string]string{
		"":                 "job: there is no text in it",
		"\n\r\n":           "job: there is no text in it",
		"\xfd7zXZ\x00\x00": "job: there is no text in it",
		zipped(long)[:100]: "job: cannot read the log: zip: not a valid zip file",
		tarred(long)[:900]: "job/pod.log: cannot read the log: unexpected EOF",
	} {
		_, err := read(t, saved(t, t.TempDir(), "job", content), nil, DefaultLimits)
		if !input.IsError(err) || !strings.Contains(err.Error(), says) {
			t.Errorf("%.20q: got %v, want %s", content, err, says)
		}
	}
	_, err := read(t, "no-such.log", nil, DefaultLimits)
	if !input.IsError(err) || err.Error() != "no-such.log: cannot read the log: no such file or directory" {
		t.Errorf("got %v", err)
	}
}

func TestAnInterruptEndsTheWaitForAPipe(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	stdin, writer := io.Pipe()
	defer writer.Close()
	go func() {
		must(io.WriteString(writer, "a line, and then silence\n"))
		interrupt()
	}()
	err := Read(ctx, StandardInput, stdin, DefaultLimits, func(input.Position, string) {})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
