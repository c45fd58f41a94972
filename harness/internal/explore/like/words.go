package like

import (
	"iter"
	"regexp"
	"strings"
)

// word is a run of letters and digits, and where it is in its line.
type word struct {
	start, end int
	// isStable says that another run would print it too. Times, counts, addresses, hashes and folders are not.
	isStable bool
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// isInWord takes * too, which stands for a made-up name or a secret.
func isInWord(b byte) bool {
	return isDigit(b) || 'a' <= b|0x20 && b|0x20 <= 'z' || b == '*' || b >= 0x80
}

// wordsOf uses no regular expression, since every line of a log goes through it.
func wordsOf(line string) iter.Seq[word] {
	return func(yield func(word) bool) {
		var w word
		folderEnd := 0
		for at := 0; at < len(line); at++ {
			if line[at] == '/' && at >= folderEnd {
				folderEnd = at + folderLength(line, at)
			}
			if !isInWord(line[at]) {
				continue
			}
			isInName := w.isStable && w.end == at-1 && line[at-1] == '-'
			w.start = at
			for at < len(line) && isInWord(line[at]) {
				at++
			}
			w.end = at
			w.isStable = w.start >= folderEnd && isStable(line, w, isInName)
			if !yield(w) {
				return
			}
		}
	}
}

// folderLength is that of the folders of an absolute path which begins there. The API's paths are the same everywhere.
func folderLength(line string, at int) int {
	path := line[at:]
	if at > 0 && !strings.ContainsAny(line[at-1:at], " \t\"'=(") || strings.HasPrefix(path, "/api") {
		return 0
	}
	end := strings.IndexAny(path, " \t\"'")
	if end >= 0 {
		path = path[:end]
	}
	return strings.LastIndexByte(path, '/')
}

// generatedLetters are those that Kubernetes makes names of.
const generatedLetters = "bcdfghjklmnpqrstvwxz2456789"

// calendar holds the words of a date.
const calendar = " Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec Mon Tue Wed Thu Fri Sat Sun UTC GMT "

func isStable(line string, w word, isInName bool) bool {
	text := line[w.start:w.end]
	before := line[max(0, w.start-1):w.start]
	stem := strings.TrimRight(text, "0123456789")
	digits := len(text) - len(stem)
	switch {
	case before == "-" && len(text) >= 5 && strings.TrimLeft(text, generatedLetters) == "":
		return false
	case stem == "":
		isStatus := digits == 3 && (text[0] == '4' || text[0] == '5') && (before == " " || before == "(")
		return isStatus || isInName && digits <= 2 // as in web-0
	case digits > 2, strings.ContainsAny(stem, "0123456789"):
		return false
	case len(text) >= 4 && strings.TrimLeft(stem, "abcdef") == "":
		return false // a part of a UID may have no digit
	}
	return len(text) != 3 || text[0] >= 'a' || !strings.Contains(calendar, " "+text+" ")
}

// gist returns a line's stable words in lower case, with a space on both sides of each.
func gist(line string) string {
	var out strings.Builder
	out.Grow(len(line) + 2)
	out.WriteByte(' ')
	for w := range wordsOf(line) {
		if w.isStable {
			out.WriteString(line[w.start:w.end])
			out.WriteByte(' ')
		}
	}
	return strings.ToLower(out.String())
}

var wildcard = regexp.MustCompile(`\S*\\\*\S* `)

// patternOf matches the gists that hold this one, in which a word with * stands for up to three.
func patternOf(gist string) *regexp.Regexp {
	return regexp.MustCompile(wildcard.ReplaceAllLiteralString(regexp.QuoteMeta(strings.ToValidUTF8(gist, "")), `(?:\S+ ){0,3}`))
}

// hidden stands for the words of a log that are not saved.
const hidden = "…"

// excerpt returns a line of the log with only the words and signs that the trial's line has too. Nobody can tell which
// of a CI job's words are secret, while the trial's have been through the redactor.
func excerpt(line, trial string) string {
	shared := map[string]bool{}
	for w := range wordsOf(trial) {
		shared[trial[w.start:w.end]] = true
	}
	var out strings.Builder
	end, isHiding := 0, false
	punctuate := func(until int) {
		if strings.Contains(trial, line[end:until]) {
			out.WriteString(line[end:until])
		} else {
			out.WriteByte(' ')
		}
	}
	for w := range wordsOf(line) {
		text := line[w.start:w.end]
		switch {
		case shared[text]:
			punctuate(w.start)
			out.WriteString(text)
		case !isHiding:
			punctuate(w.start)
			out.WriteString(hidden)
		}
		end, isHiding = w.end, !shared[text]
	}
	punctuate(len(line))
	return out.String()
}
