package mention

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// shellTrace matches what a shell prints under set -x. That is a command which is about to run, and says nothing.
var shellTrace = regexp.MustCompile(`^\++ \S`)

// A frame of a Go stack trace is a function's line and then its place. Java and Node have one line for each.
var (
	frameFunction = regexp.MustCompile(`^(created by \S+.*|\S+(\(.*\))?)$`)
	framePlace    = regexp.MustCompile(`^\t\S+\.(go|s):\d+( \+0x.*)?$|^\s+at (async |new )?\S+( \[as \S+\])? ?(\(.*\)|:\d+:\d+)( \{)?$|^goroutine \d+ \[.*\]:$`)
)

// IsFrame reports whether the first of the lines is part of a stack trace, which says where and not what.
func IsFrame(lines []string) bool {
	isPlaceNext := len(lines) > 1 && strings.HasPrefix(lines[1], "\t") && framePlace.MatchString(lines[1])
	return framePlace.MatchString(lines[0]) || isPlaceNext && frameFunction.MatchString(lines[0])
}

// maxJSONLines bounds the search for the end of a JSON object that is printed over several lines.
const maxJSONLines = 100

// Statements returns the lines of output that say something, with each JSON log entry on a single line.
func Statements(lines []string) []string {
	var statements []string
	for len(lines) > 0 {
		entry, length := jsonEntry(lines)
		switch {
		case length > 0:
			statements = append(statements, entry)
		case !shellTrace.MatchString(lines[0]) && !IsFrame(lines):
			statements = append(statements, lines[0])
		}
		lines = lines[max(1, length):]
	}
	return statements
}

// jsonEntry returns the indented log entry that the lines begin with, if they do, and how many lines it takes.
// An object without a message is data that was printed, and stays as it is.
func jsonEntry(lines []string) (entry string, length int) {
	before, opens := strings.CutSuffix(strings.TrimRight(lines[0], " "), "{")
	if !opens {
		return "", 0
	}
	last := slices.IndexFunc(lines[:min(len(lines), maxJSONLines)], func(line string) bool { return strings.TrimRight(line, " ") == "}" })
	if last < 1 {
		return "", 0
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, []byte("{"+strings.Join(lines[1:last+1], "\n")))
	if err != nil {
		return "", 0
	}
	var said struct{ Msg, Message, Error, Err json.RawMessage }
	err = json.Unmarshal(compact.Bytes(), &said)
	if err != nil || len(said.Msg)+len(said.Message)+len(said.Error)+len(said.Err) == 0 {
		return "", 0
	}
	return before + compact.String(), last + 1
}

// Lines turns output into messages. The items under a heading such as "missing:" inherit what it says.
func Lines(lines []string) []Message {
	var messages []Message
	heading := ""
	for _, line := range Statements(lines) {
		isItem := strings.IndexAny(line, " \t-*•") == 0 || len(strings.Fields(line)) <= 2
		if isItem && heading != "" {
			messages = append(messages, Message{Text: heading + " " + strings.TrimLeft(line, " \t-*•")})
			continue
		}
		heading = ""
		if strings.HasSuffix(strings.TrimSpace(line), ":") {
			heading = strings.TrimSpace(line)
		}
		messages = append(messages, Message{Text: line})
	}
	return messages
}

// MayComplain is a quick test that is true of every line which says that something is wrong, and of some others.
func MayComplain(line string) bool {
	line = strings.ToLower(line)
	if len(line) > 1 && strings.ContainsRune("wef", rune(line[0])) && unicode.IsDigit(rune(line[1])) {
		return true // klog's level
	}
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return !isNameRune(r) && r != '\'' }) {
		word = strings.Trim(word, "._-'")
		if isTrouble(word) || slices.Contains(alarmLevels, word) {
			return true
		}
	}
	return false
}

func isNameRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._-", r)
}

// Words splits text into the words and names that the rule reads, in lower case.
func Words(text string) []string { return tokenPattern.FindAllString(strings.ToLower(text), -1) }

// IsKeyword reports whether the rule gives the word, in lower case, a meaning of its own.
func IsKeyword(word string) bool {
	return absence[word] || trouble[word] || success[word] || kindWords()[word] || slices.Contains(alarmLevels, word)
}
