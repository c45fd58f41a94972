package trace

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tardy/tardy/harness/internal/base/mention"
)

// Shorter values, such as "true" or "admin", stand in ordinary text too often to be hidden.
const minSecretLength = 8

// Redacted stands in place of a secret.
const Redacted = "[redacted]"

// Secrets keeps tokens, keys and the values of Secrets out of the files that people upload.
type Secrets struct {
	mutex sync.RWMutex
	// byPrefix finds the values that may start at a place in one look-up, however many there are.
	byPrefix map[string]map[string]bool
	// public holds the words of the names that judges look for, in lower case.
	public map[string]bool
}

// Add hides each value in the forms in which programs print it.
func (s *Secrets) Add(values ...[]byte) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.byPrefix == nil {
		s.byPrefix = map[string]map[string]bool{}
	}
	for _, value := range values {
		for _, form := range formsOf(value) {
			form = strings.TrimSpace(form)
			if len(form) < minSecretLength || strings.HasPrefix(form, "-----") && strings.HasSuffix(form, "-----") {
				continue
			}
			prefix := form[:minSecretLength]
			if s.byPrefix[prefix] == nil {
				s.byPrefix[prefix] = map[string]bool{}
			}
			s.byPrefix[prefix][form] = true
		}
	}
}

// formsOf returns the value in base64, and each of its lines as it is and as a quoted string has it, since output is
// handled line by line. Quoting twice gives the form in a JSON annotation that is itself printed as JSON.
func formsOf(value []byte) []string {
	if len(value) < minSecretLength-2 {
		return nil
	}
	forms := []string{base64.StdEncoding.EncodeToString(value)}
	if !utf8.Valid(value) {
		return forms
	}
	for line := range strings.SplitSeq(string(value), "\n") {
		line = strings.TrimSpace(line)
		forms = append(forms, line)
		for _, once := range escaped(line) {
			forms = append(forms, once)
			forms = append(forms, escaped(once)...)
		}
	}
	return forms
}

// escaped returns the ways in which JSON encoders and Go's %q write the text, as far as they differ from it.
func escaped(text string) []string {
	forHTML, _ := json.Marshal(text) // a string always encodes
	var plain bytes.Buffer
	_ = newEncoder(&plain).Encode(text)
	var forms []string
	for _, quoted := range []string{string(forHTML), strings.TrimSpace(plain.String()), strconv.Quote(text), asciiOnly(strings.TrimSpace(plain.String()))} {
		form := quoted[1 : len(quoted)-1]
		if form != text && !slices.Contains(forms, form) {
			forms = append(forms, form)
		}
	}
	return forms
}

// asciiOnly escapes JSON as Python does by default.
func asciiOnly(quoted string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(quoted)) {
		if unit < utf8.RuneSelf {
			out.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// Exempt marks names as public. Secrets often hold one, or a part of one, and hiding that would change a verdict.
func (s *Secrets) Exempt(names ...string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.public == nil {
		s.public = map[string]bool{}
	}
	for _, name := range names {
		for _, word := range mention.Words(name) {
			s.public[word] = true
		}
	}
}

// Redact returns the text without any of the values.
func (s *Secrets) Redact(text string) string {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	var clean strings.Builder
	done := 0
	for i := 0; len(s.byPrefix) > 0 && i+minSecretLength <= len(text); i++ {
		length := s.lengthAt(text, i)
		if length > 0 {
			clean.WriteString(text[done:i] + Redacted)
			done = i + length
			i = done - 1
		}
	}
	return clean.String() + text[done:]
}

// MayBeIn is a quick test that is true of every line of JSON that has a secret in one of its strings.
func (s *Secrets) MayBeIn(line []byte) bool {
	if bytes.IndexByte(line, '\\') >= 0 {
		return true
	}
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	for i := 0; i+minSecretLength <= len(line); i++ {
		if s.byPrefix[string(line[i:i+minSecretLength])] != nil {
			return true
		}
	}
	return false
}

// lengthAt returns the length of the longest secret that starts at the index. One that was cut short with "..." counts too.
func (s *Secrets) lengthAt(text string, start int) int {
	longest := 0
	rest := text[start:]
	for value := range s.byPrefix[rest[:minSecretLength]] {
		common := minSecretLength
		for common < min(len(value), len(rest)) && value[common] == rest[common] {
			common++
		}
		matches := common == len(value) || strings.HasPrefix(strings.TrimLeft(rest[common:], " "), "...")
		if matches && common > longest && !s.isPublic(text, start, start+common) {
			longest = common
		}
	}
	return longest
}

const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

// isPublic reports whether a stretch of the text lies wholly within public names and the words that explains reads.
func (s *Secrets) isPublic(text string, start, end int) bool {
	if strings.Trim(text[start:end], nameCharacters+" /:") != "" {
		return false
	}
	start = len(strings.TrimRight(text[:start], nameCharacters))
	end = len(text) - len(strings.TrimLeft(text[end:], nameCharacters))
	words := mention.Words(text[start:end])
	isSecret := func(word string) bool { return !s.public[word] && !mention.IsKeyword(word) }
	return len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool {
		return isSecret(word) && slices.ContainsFunc(strings.Split(word, "."), isSecret)
	})
}

// RedactError returns the same error, but with a text that has none of the values.
func (s *Secrets) RedactError(err error) error {
	if err == nil {
		return nil
	}
	return redactedError{text: s.Redact(err.Error()), cause: err}
}

type redactedError struct {
	text  string
	cause error
}

func (e redactedError) Error() string { return e.text }
func (e redactedError) Unwrap() error { return e.cause }
