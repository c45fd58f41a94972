// Package redact keeps tokens, keys and the values of Secrets out of the files that people upload.
package redact

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/tardy/tardy/harness/internal/base/mention"
)

// MinLength is the length of the shortest secret. Shorter values, such as "true" or "admin", stand in ordinary text too often to be hidden.
const MinLength = 8

// Mask stands in place of a secret.
const Mask = "[redacted]"

// Secrets is what one trial has to hide. The zero value hides nothing, and is safe for concurrent use.
type Secrets struct {
	mutex sync.RWMutex
	index index
	// added holds the values as they were given, and texts also what those decode to.
	added map[string]bool
	texts []string
	// public holds the words of the names that judges look for, in lower case.
	public map[string]bool
	onNew  func()
}

// Add hides each value and its parts, in the forms in which programs print them.
func (s *Secrets) Add(values ...[]byte) {
	for _, value := range values {
		s.add(string(value), partsOfValue)
	}
}

// AddSetting is for a value that may or may not be secret, such as that of an environment variable. It hides as much
// of it as it would of a field with that name in a Secret's file.
func (s *Secrets) AddSetting(name, value string) {
	s.add(name+"="+value, func(string) parts {
		var found parts
		found.addField(name, value, 0)
		return parts{secret: found.secret}
	})
}

func (s *Secrets) add(value string, split func(string) parts) {
	s.mutex.RLock()
	known := value == "" || s.added[value]
	s.mutex.RUnlock()
	if known {
		return
	}
	found := split(value)
	s.mutex.Lock()
	if s.added == nil {
		s.added = map[string]bool{}
	}
	s.added[value] = true
	s.texts = append(s.texts, found.texts...)
	for _, part := range found.secret {
		for _, f := range formsOf(part) {
			s.index.add(f)
		}
	}
	onNew := s.onNew
	s.mutex.Unlock()
	if onNew != nil {
		onNew()
	}
}

// OnNew has notify called after each new value, since that may be in what has been written already.
func (s *Secrets) OnNew(notify func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.onNew = notify
}

// Holds reports whether the value, however short, stands by itself in one of those that were given to Add.
func (s *Secrets) Holds(value string) bool {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	return value != "" && slices.ContainsFunc(s.texts, func(text string) bool { return standsIn(text, value) })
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
	return s.Replace(text, func(string) string { return Mask })
}

// Replace returns the text with each secret in it replaced by what with gives for that.
func (s *Secrets) Replace(text string, with func(secret string) string) string {
	var clean strings.Builder
	done := 0
	for _, found := range s.find(text) {
		clean.WriteString(text[done:found.start] + with(text[found.start:found.end]))
		done = found.end
	}
	return clean.String() + text[done:]
}

// find returns the stretches of the text that are secret, in order. Secrets that overlap make one stretch.
func (s *Secrets) find(text string) []stretch {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	var all []stretch
	for at := 0; len(s.index.anchors) > 0 && at+MinLength <= len(text); at++ {
		for found := range s.index.matches(text, at) {
			if s.isPublic(text, found) {
				continue
			}
			for len(all) > 0 && all[len(all)-1].end > found.start {
				last := all[len(all)-1]
				found = stretch{min(last.start, found.start), max(last.end, found.end)}
				all = all[:len(all)-1]
			}
			all = append(all, found)
		}
		// Without this, each anchor of a long secret would have all of it compared again.
		if len(all) > 0 {
			at = max(at, all[len(all)-1].end-MinLength)
		}
	}
	return all
}

// MayBeIn is a quick test that is true of every line of JSON that has a secret in one of its strings.
func (s *Secrets) MayBeIn(line []byte) bool {
	if bytes.IndexByte(line, '\\') >= 0 {
		return true
	}
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	for i := 0; i+MinLength <= len(line); i++ {
		if s.index.anchors[string(line[i:i+MinLength])] != nil {
			return true
		}
	}
	return false
}

const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

// isPublic reports whether a stretch of the text lies wholly within public names and the words that explains reads.
func (s *Secrets) isPublic(text string, at stretch) bool {
	if strings.Trim(text[at.start:at.end], nameCharacters+" /:") != "" {
		return false
	}
	start := len(strings.TrimRight(text[:at.start], nameCharacters))
	end := len(text) - len(strings.TrimLeft(text[at.end:], nameCharacters))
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
