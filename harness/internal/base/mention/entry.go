package mention

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Entry is one message of a log, as a person would quote it.
type Entry struct {
	// Line is the index of its first line.
	Line int
	// Text is its message with its error, or else with its other fields.
	Text string
	// Source is the place in the program's own code that it or its stack names, such as "controller/secret.go:112".
	Source string
	// Complains says that its level or its words mark it as a problem, and Crash that it is a panic or a traceback.
	Complains, Crash bool
}

// Entries reads plain, klog, logfmt, JSON and zap's console lines, with the Go stacks and Python tracebacks among them.
func Entries(lines []string) []Entry {
	var entries []Entry
	for at := 0; at < len(lines); {
		entry, length := nextEntry(lines[at:])
		entry.Line = at
		if entry.Text != "" {
			entries = append(entries, entry)
		}
		at += length
	}
	return entries
}

func nextEntry(lines []string) (entry Entry, length int) {
	if strings.HasPrefix(lines[0], "Traceback (most recent call last)") {
		length = 1 + leading(lines[1:], func(rest []string) bool { return strings.HasPrefix(rest[0], " ") })
		last := min(length, len(lines)-1)
		return Entry{Text: strings.TrimSpace(lines[last]), Source: pythonSource(lines[:length]), Complains: true, Crash: true}, last + 1
	}
	line, length := jsonEntry(lines)
	if length == 0 {
		line, length = klogEntry(lines)
	}
	frames := leading(lines[length:], func(rest []string) bool {
		return rest[0] == "" || strings.HasPrefix(rest[0], "[signal ") || IsFrame(rest)
	})
	return readEntry(escapes.ReplaceAllString(line, ""), strings.Join(lines[length:length+frames], "\n")), length + frames
}

// leading counts the lines at the start that pass a test, which also sees the lines that follow.
func leading(lines []string, passes func(rest []string) bool) int {
	count := 0
	for count < len(lines) && passes(lines[count:]) {
		count++
	}
	return count
}

// klogEntry returns the first line, with each value that klog has spread over further lines put back in quotes.
func klogEntry(lines []string) (line string, length int) {
	line, length = lines[0], 1
	for strings.HasSuffix(line, "=<") {
		end := length + leading(lines[length:], func(rest []string) bool { return strings.HasPrefix(rest[0], "\t") })
		if end == len(lines) || !strings.HasPrefix(lines[end], " >") {
			break
		}
		line = strings.TrimSuffix(line, "<") + strconv.Quote(strings.Join(lines[length:end], "\n")) + lines[end][2:]
		length = end + 1
	}
	return line, length
}

var (
	leadingTime = regexp.MustCompile(`^\[?\d[\d/:.,TZ+ -]{6,}\]?\s+`)
	leadingFile = regexp.MustCompile(`^(\S+\.(?:go|py):\d+):? `)

	sourceKeys = []string{"caller", "source", "file"}
	// An error's own stack says where it was made, which is closer to the cause than where it was logged.
	stackKeys = []string{"errorverbose", "stacktrace", "stack"}
	idleKeys  = slices.Concat(levelKeys, provenanceKeys, sourceKeys, stackKeys, []string{"reconcileid", "func", "v"})
)

func readEntry(line, stack string) Entry {
	isCrash := recovered.MatchString(line) || panicHeading.MatchString(line) && strings.Contains(stack, "goroutine ")
	header := klogHeader.FindStringSubmatch(line)
	line, values, others := splitFields(leadingTime.ReplaceAllString(klogHeader.ReplaceAllString(line, ""), ""))
	// zap's console format has the level, the logger and the caller in columns before the message.
	columns := strings.Split(strings.TrimSpace(line), "\t")
	level := strings.ToLower(cmp.Or(firstOf(values, levelKeys), columns[0]))
	source := firstOf(values, sourceKeys)
	for _, column := range columns[:len(columns)-1] {
		source = cmp.Or(source, goPlace.FindString(column))
	}
	message := columns[len(columns)-1]
	if file := leadingFile.FindStringSubmatch(message); file != nil {
		source, message = file[1], message[len(file[0]):]
	}
	if header != nil {
		source = strings.TrimSuffix(strings.Fields(header[0])[3], "]")
	}
	message = cmp.Or(values["msg"], values["message"], unquoted(strings.TrimSpace(message)))
	problem := firstOf(values, []string{"panic", "error", "err"})
	entry := Entry{Text: message + " " + strings.Join(others, " "), Crash: isCrash}
	if problem != "" {
		entry.Text = strings.TrimPrefix(message+": "+problem, ": ")
	}
	entry.Text = strings.Join(strings.Fields(entry.Text), " ")
	isAlarming := slices.Contains(alarmLevels, level) || header != nil && header[1] != "I"
	entry.Complains = isCrash || isAlarming || problem != "" || MayComplain(cmp.Or(message, entry.Text))
	stack = cmp.Or(firstOf(values, stackKeys), stack)
	switch {
	case goPlace.MatchString(stack):
		entry.Source = goSource(stack)
	case message != "Reconciler error" && placed.MatchString(source) && !inLibrary.MatchString(source):
		entry.Source = shortPlace(source) // controller-runtime logs a returned error from a file of its own
	}
	return entry
}

// splitFields returns the line without its fields, their values by lower-case key, and those worth showing as key=value.
func splitFields(line string) (rest string, values map[string]string, others []string) {
	values = map[string]string{}
	keep := func(key, value string) {
		lower := strings.ToLower(key)
		if slices.Contains(nothing, value) && value != "0" {
			return
		}
		values[lower] = value
		if !slices.Contains(idleKeys, lower) && lower != "msg" && lower != "message" {
			others = append(others, key+"="+value)
		}
	}
	var fields map[string]json.RawMessage
	open := strings.Index(line, `{"`)
	if open >= 0 && json.Unmarshal([]byte(line[open:]), &fields) == nil {
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			keep(key, jsonValue(fields[key]))
		}
		return line[:open], values, others
	}
	// What klog has in quotes is the message, even if it has an = in it.
	quoted, _ := strconv.QuotedPrefix(line)
	rest = field.ReplaceAllStringFunc(line[len(quoted):], func(match string) string {
		parts := field.FindStringSubmatch(match)
		keep(parts[2], unquoted(parts[3]))
		return ""
	})
	if quoted != "" && strings.HasPrefix(rest, " ") {
		values["msg"] = unquoted(quoted)
	}
	return quoted + rest, values, others
}

// jsonValue spells out the two kinds of object that logs are full of: slog's source, and a reference to an object.
func jsonValue(raw json.RawMessage) string {
	var text string
	var known struct {
		File, Namespace, Name string
		Line                  int
	}
	switch {
	case json.Unmarshal(raw, &text) == nil:
		return text
	case json.Unmarshal(raw, &known) != nil:
	case known.File != "":
		return fmt.Sprintf("%s:%d", known.File, known.Line)
	case known.Name != "":
		return strings.TrimPrefix(known.Namespace+"/"+known.Name, "/")
	}
	return string(raw)
}

func firstOf(values map[string]string, keys []string) (value string) {
	for _, key := range keys {
		value = cmp.Or(value, values[key])
	}
	return value
}

func unquoted(text string) string {
	plain, err := strconv.Unquote(text)
	if err != nil {
		return text
	}
	return plain
}
