package joblog

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tardy/tardy/harness/internal/base/input"
)

// longestLine is the length from which a line comes in pieces.
const longestLine = 64 << 10

// text leaves out what GitHub prints of a step's own script, which holds every message that the script could print.
func (r *reader) text(name string, content io.Reader) error {
	scanner := bufio.NewScanner(transform.NewReader(content, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	scanner.Buffer(nil, longestLine)
	at := input.Position{File: name}
	isWhole, isScript := true, false
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, line, isEnd := nextLine(data, atEOF)
		if advance > 0 && isWhole {
			at.Line++
		}
		isWhole = isEnd || advance == 0 && isWhole
		return advance, line, nil
	})
	for scanner.Scan() {
		line := scanner.Text()
		if at.Line == 1 && strings.Contains(line, "\x00") {
			return nil
		}
		isScript = strings.Contains(line, "##[group]Run ") || isScript && !strings.Contains(line, "##[endgroup]")
		if !isScript && line != "" {
			r.lines++
			r.take(at, line)
		}
	}
	return scanner.Err()
}

// nextLine takes LF, CRLF and CR for the end of a line. It returns nothing if it needs more data.
func nextLine(data []byte, atEOF bool) (advance int, line []byte, isEnd bool) {
	end := bytes.IndexAny(data, "\r\n")
	isLast := len(data) > 0 && (atEOF || len(data) == longestLine)
	switch {
	case end < 0 && isLast:
		return len(data), data, false
	case end < 0, data[end] == '\r' && end+1 == len(data) && !isLast:
		return 0, nil, false
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], true
	}
	return end + 1, data[:end], true
}

var (
	colour = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)
	// unescaper undoes the quoting of JSON, klog and Python, however often a message has been through it.
	unescaper = strings.NewReplacer(`\\n`, " ", `\\t`, " ", `\n`, " ", `\t`, " ", `\r`, " ", `\u001b`, "\x1b", `\x1b`, "\x1b",
		`\u0022`, `"`, `\u0027`, "'", `\u003c`, "<", `\u003e`, ">", `\u0026`, "&", `\u003d`, "=", `\`, "")
	// stamp is what is put before each line by gh, kubectl logs, GitHub and a container runtime.
	stamp = regexp.MustCompile(`^(?:[^\t]+\t[^\t]+\t)?(?:\[pod/\S+\] )?\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d) (?:std(?:out|err) [FP] )?`)
)

// Plain returns what a program printed, without colours, without escapes, and out of the JSON in which Docker and
// go test -json wrap each line. It also drops a structured line's stack trace, which says where and not what.
func Plain(line string) string {
	open := max(strings.Index(line, `{"log":`), strings.Index(line, `{"Time":`))
	var wrapper struct{ Log, Output string }
	if open >= 0 && json.Unmarshal([]byte(line[open:]), &wrapper) == nil && wrapper.Log+wrapper.Output != "" {
		line = wrapper.Log + wrapper.Output
	}
	if strings.Contains(line, `\`) {
		line = unescaper.Replace(line)
	}
	if strings.Contains(line, "\x1b") {
		line = colour.ReplaceAllString(line, "")
	}
	line, _, _ = strings.Cut(line, `"stacktrace"`)
	return strings.TrimSpace(strings.ReplaceAll(line, "\u00a0", " ")) // as text has that was copied from a page
}

// Unstamped returns the line without the time and the origin that whoever collected it has put in front.
func Unstamped(line string) string { return line[len(stamp.FindString(line)):] }
