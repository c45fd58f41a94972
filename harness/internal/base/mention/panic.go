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

// call matches a line of a Go stack that names a function, also where a logger has escaped the stack into one line.
var call = regexp.MustCompile(`(?m)^\s*(panic|[\w./~-]+\.[\w.()*\[\]]+?)\([^()]*\)$`)

// TopFrame returns the function that panicked, by the first Go stack in the lines, or "". What recovered from the panic
// and the runtime's own functions stand above that one.
func TopFrame(lines []string) string {
	text := strings.NewReplacer(`\n`, "\n", `\t`, "\t").Replace(strings.Join(lines, "\n"))
	_, stack, _ := strings.Cut(text, "[running]:")
	stack, _, _ = strings.Cut(stack, "\ngoroutine ")
	top := ""
	for _, match := range call.FindAllStringSubmatch(stack, -1) {
		switch {
		case match[1] == "panic":
			top = ""
		case top == "" && !strings.HasPrefix(match[1], "runtime."):
			top = match[1]
		}
	}
	return top
}
