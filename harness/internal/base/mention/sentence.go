package mention

import (
	"regexp"
	"strings"
)

// token is a word or a name. Dots, dashes and underscores are part of it, so "ca" is not found in "root-ca-bundle".
type token struct {
	text string
	// before is the punctuation and space between it and the token before.
	before string
	// clause numbers the parts of the sentence between commas, colons, brackets and fields.
	clause int
}

type sentence []token

var (
	twoWordKinds = strings.NewReplacer("service account", "serviceaccount", "config map", "configmap", "role binding", "rolebinding")
	tokenPattern = regexp.MustCompile(`[\pL\pN](?:[\pL\pN._'-]*[\pL\pN])?`)
	sentenceEnd  = regexp.MustCompile(`[;\n]|[.!?]["')]*\s`)
	clauseEnd    = regexp.MustCompile(`[,()\[\]|\x1f]|:["']?\s|\s-+\s|\.\.\.`)
)

func sentences(text string) []sentence {
	text = twoWordKinds.Replace(strings.ToLower(text))
	var all []sentence
	var current sentence
	clause := 0
	end := 0
	structured := strings.Count(text, fieldBreak) > 2
	for _, span := range tokenPattern.FindAllStringIndex(text, -1) {
		t := token{text: strings.TrimSuffix(text[span[0]:span[1]], "'s"), before: text[end:span[0]]}
		end = span[1]
		// "Checked x. It is missing" and "x... not found" go on about the same thing.
		continues := t.text == "it" || t.text == "not" || strings.Contains(t.before, "...") || structured && strings.Contains(t.before, fieldBreak)
		ends := sentenceEnd.MatchString(t.before)
		if ends && !continues && len(current) > 0 {
			all = append(all, current)
			current = nil
		}
		if ends || clauseEnd.MatchString(t.before) || t.text == "but" || t.text == "and" || t.text == "while" {
			clause++
		}
		t.clause = clause
		current = append(current, t)
	}
	return append(all, current)
}

// at returns the token at an index, or an empty one beyond the sentence.
func (s sentence) at(i int) token {
	if i < 0 || i >= len(s) {
		return token{clause: -1}
	}
	return s[i]
}

// joined reports whether the token follows the one before it by a slash alone.
func (t token) joined() bool { return t.before == "/" }

// adjacent reports whether only spaces, quotes or a field's = lie between the token and the one before it.
func (t token) adjacent() bool { return t.text != "" && strings.Trim(t.before, " \t\"'`=") == "" }

// field returns the value of a structured line's field, or "".
func (s sentence) field(key string) string {
	for i, t := range s {
		if t.text == key && strings.Trim(s.at(i+1).before, `"`) == "=" {
			return s.at(i + 1).text
		}
	}
	return ""
}

// says reports whether the words stand at the index.
func (s sentence) says(i int, phrase string) bool {
	for offset, word := range strings.Fields(phrase) {
		if s.at(i+offset).text != word {
			return false
		}
	}
	return true
}
