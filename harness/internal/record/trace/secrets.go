package trace

import (
	"encoding/base64"
	"strings"
	"sync"
	"unicode/utf8"
)

// Shorter values, such as "true" or "admin", stand in ordinary text too often to be hidden.
const minSecretLength = 8

const redacted = "[redacted]"

// Secrets keeps tokens, keys and the values of Secrets out of the files that people upload.
type Secrets struct {
	mutex sync.RWMutex
	// byPrefix finds the values that may start at a place in one look-up, however many there are.
	byPrefix map[string]map[string]bool
	public   map[string]bool
}

// Add hides each value, its base64 form, and each of its lines, since output is handled line by line.
func (s *Secrets) Add(values ...[]byte) {
	for _, value := range values {
		s.add(value)
	}
}

func (s *Secrets) add(value []byte) {
	forms := []string{base64.StdEncoding.EncodeToString(value)}
	if len(value) < minSecretLength-2 {
		return
	}
	if utf8.Valid(value) {
		forms = append(forms, strings.Split(string(value), "\n")...)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.byPrefix == nil {
		s.byPrefix = map[string]map[string]bool{}
	}
	for _, form := range forms {
		if form = strings.TrimSpace(form); len(form) >= minSecretLength && !strings.HasPrefix(form, "-----") {
			prefix := form[:minSecretLength]
			if s.byPrefix[prefix] == nil {
				s.byPrefix[prefix] = map[string]bool{}
			}
			s.byPrefix[prefix][form] = true
		}
	}
}

// Exempt marks an object's name as public. Secrets often hold one, and findings have to name objects.
func (s *Secrets) Exempt(name string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.public == nil {
		s.public = map[string]bool{}
	}
	s.public[name] = true
}

// Redact returns the text without any of the values.
func (s *Secrets) Redact(text string) string {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	var clean strings.Builder
	done := 0
	for i := 0; len(s.byPrefix) > 0 && i+minSecretLength <= len(text); i++ {
		longest := 0
		for value := range s.byPrefix[text[i:i+minSecretLength]] {
			if len(value) > longest && strings.HasPrefix(text[i:], value) && !s.public[value] {
				longest = len(value)
			}
		}
		if longest > 0 {
			clean.WriteString(text[done:i] + redacted)
			done = i + longest
			i = done - 1
		}
	}
	return clean.String() + text[done:]
}
