// Package screen prints a run: with a live line and colour on a terminal, and as plain lines elsewhere.
package screen

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/term"

	"github.com/tardy/tardy/harness"
)

const (
	eraseLine = "\r\x1b[2K"
	// Without a terminal, a long phase shows that it is alive this often.
	heartbeat = 30 * time.Second
)

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// Screen prints results to one stream and progress to another.
type Screen struct {
	results, status io.Writer
	colour          bool
	// width gives the width of the status stream, and is nil unless that is a terminal.
	width func() int
	stop  func()

	mutex    sync.Mutex
	progress harness.Progress
	since    time.Time
	printed  time.Time
	frame    int
	// told holds the ways in which replays have ended.
	told map[string]bool
}

func terminal(w io.Writer) (descriptor int, ok bool) {
	file, isFile := w.(*os.File)
	if !isFile || os.Getenv("TERM") == "dumb" {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

// IsTerminal reports whether a stream is one that can show a live line.
func IsTerminal(w io.Writer) bool {
	_, ok := terminal(w)
	return ok
}

// New returns a screen, which must be closed.
func New(results, status io.Writer) *Screen {
	_, colour := terminal(results)
	s := &Screen{results: results, status: status, colour: colour && os.Getenv("NO_COLOR") == ""}
	descriptor, ok := terminal(status)
	if ok {
		s.width = func() int {
			width, _, err := term.GetSize(descriptor)
			if err == nil && width > 0 {
				return width
			}
			return 80
		}
	}
	ticker := time.NewTicker(100 * time.Millisecond)
	done := make(chan struct{})
	s.stop = func() { ticker.Stop(); close(done) }
	go func() {
		for {
			select {
			case <-ticker.C:
				s.print(func() {})
			case <-done:
				return
			}
		}
	}()
	return s
}

// Close removes the live line.
func (s *Screen) Close() {
	s.stop()
	s.print(func() { s.progress = harness.Progress{} })
}

// Progress shows what the run is doing.
func (s *Screen) Progress(progress harness.Progress) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	previous := s.progress.Phase
	s.progress = progress
	if progress.Phase == previous {
		return
	}
	switch {
	case s.width == nil:
		fmt.Fprintln(s.status, Text(progress.Phase))
	case previous != "":
		fmt.Fprintf(s.status, "%s%s (%.1fs)\n", eraseLine, Text(previous), time.Since(s.since).Seconds())
	}
	s.since = time.Now()
	s.printed = time.Now()
}

// Line prints a message on the status stream at once, ahead of the result.
func (s *Screen) Line(text string) {
	s.print(func() { fmt.Fprintln(s.status, Text(text)) })
}

// print runs write with the live line out of the way, and then draws it.
func (s *Screen) print(write func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.width != nil && s.progress.Phase != "" {
		fmt.Fprint(s.status, eraseLine)
	}
	write()
	if s.progress.Phase == "" {
		return
	}
	line := strings.TrimSuffix(fmt.Sprintf("%s, %.0fs: %s", s.progress.Phase, time.Since(s.since).Seconds(), s.progress.Detail), ": ")
	line = strings.Join(strings.Fields(Text(line)), " ")
	if s.width != nil {
		s.frame++
		fmt.Fprintf(s.status, "%c %.*s", spinner[s.frame%len(spinner)], max(0, s.width()-3), line)
	} else if time.Since(s.printed) > heartbeat {
		s.printed = time.Now()
		fmt.Fprintln(s.status, line)
	}
}

// Text makes someone else's text safe to print: control characters are spelled out, and no line can be taken for a
// command by a CI runner.
func Text(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	lines := strings.Split(strings.ReplaceAll(out.String(), "##[", `#\x23[`), "\n")
	for i, line := range lines {
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			lines[i] = strings.Replace(line, "::", `\x3a:`, 1)
		}
	}
	return strings.Join(lines, "\n")
}
