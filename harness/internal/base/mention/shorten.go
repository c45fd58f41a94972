package mention

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Shorten cuts a long message down to about that many characters. It keeps the beginning, and the stretch around the
// last word that says something is wrong, since errors put their cause last and logs add fields after that.
func Shorten(text string, length int) string {
	runes := []rune(strings.TrimSpace(text))
	if len(runes) <= length {
		return string(runes)
	}
	head := length / 4
	width := length - head
	// A stack trace in a structured log is full of names such as handleErr.
	end := len(runes)
	before, _, hasTrace := strings.Cut(string(runes), `"stacktrace"`)
	if hasTrace {
		end = max(length, utf8.RuneCountInString(before))
	}
	start := causeAt(runes[:end], head, width)
	short := string(runes[:head])
	if start > head {
		short += " ... "
	}
	short += string(runes[start : start+width])
	if start+width < len(runes) {
		short += " ..."
	}
	return short
}

// afterComplaint is how much is kept after the last word of trouble, which tends to be followed by its subject.
const afterComplaint = 60

// causeAt returns the start of the window that has the last word of trouble, or else of the last window.
func causeAt(runes []rune, head, width int) int {
	end := len(runes)
	for at := len(runes); at > head; {
		start := at
		for start > 0 && (unicode.IsLetter(runes[start-1]) || runes[start-1] == '\'') {
			start--
		}
		word := strings.ToLower(string(runes[start:at]))
		if trouble[word] || absence[word] {
			end = min(len(runes), at+afterComplaint)
			break
		}
		at = start - 1
	}
	return max(head, end-width)
}
