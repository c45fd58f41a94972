package mention

import (
	"regexp"
	"strings"
)

var (
	// Go's panics are told from a message that only starts that way by the stack that follows.
	panicHeading = regexp.MustCompile(`^(panic|fatal error): `)
	panicStack   = regexp.MustCompile(`^goroutine \d+ .*\[`)
	// A panic that a library recovered from is the message of a log line. Anywhere else in a line it is only quoted.
	recovered = regexp.MustCompile(`^(` + messageStart + `)"?(Observed a panic|http2?: panic serving)|^thread '.*' .*panicked at`)
)

// messageStart matches all of a line up to its message: nothing, the header of klog, of Go's log package or of zap's
// console format, or the fields before msg in logfmt or JSON.
const messageStart = `|[IWEF]\d{4} [\d:.]+\s+\d+ \S+\] |[\d/]+ [\d:.]+ ([A-Z]+ )?|([^\t ]+\t)+|` +
	`([\w.]+=("(\\.|[^"\\])*"|[^\s"]*) )*(msg|message)=|\{(.*[^\\])?"(msg|message)": ?`

// Panics finds the panics in one program's output, line by line.
type Panics struct{ heading string }

// Next takes a line. If that shows a panic, it returns the line which describes it.
func (p *Panics) Next(line string) string {
	if !MayPanic(line) {
		return ""
	}
	line = escapes.ReplaceAllString(line, "")
	switch {
	case panicHeading.MatchString(line):
		p.heading = line
	case panicStack.MatchString(line):
		heading := p.heading
		p.heading = ""
		return heading
	case recovered.MatchString(line):
		return line
	}
	return ""
}

// MayPanic is true of each line that Next may have a use for. It spares the others the regular expressions.
func MayPanic(line string) bool {
	return strings.Contains(line, "panic") || strings.HasPrefix(line, "fatal error: ") || strings.HasPrefix(line, "goroutine ")
}
