package redact

import (
	"regexp"
	"strings"
	"time"
)

var (
	// A long word counts anywhere in a name, as in PGPASSWORD. A short one counts only by itself, so that "keep" and
	// "author" do not.
	credential = regexp.MustCompile(`passw(or)?d|passphrase|secret|token|credential|(api|access|private)key|(^|_)(pw|pwd|pass|pin|key|auth|creds?)\d*(_|$)`)
	// aboutCredential matches the end of a name whose value only says where a credential is, or what it is like.
	aboutCredential = regexp.MustCompile(`_(name|namespace|ref|file|path|dir|folder|sock|type|ttl|length)$`)
	wordBreak       = regexp.MustCompile(`([a-z\d])([A-Z])|[^A-Za-z\d]`)
)

// IsCredential reports whether the name of a variable or a field looks like that of a credential.
func IsCredential(name string) bool {
	words := strings.ToLower(wordBreak.ReplaceAllString(name, "${1}_${2}"))
	return credential.MatchString(words) && !aboutCredential.MatchString(words)
}

var (
	numberOrVersion = regexp.MustCompile(`^[v-]?\d{1,10}(\.\d{1,6}){0,3}(-(alpha|beta|rc)\.?\d*|[KMGT]i?)?$`)
	// shortWord is as long as "production". Longer runs of letters are more often passwords than words.
	shortWord = regexp.MustCompile(`^[a-z]{1,10}$`)
)

// IsTrivial reports whether the value is empty or a boolean, which is no secret under any name.
func IsTrivial(value string) bool {
	return value == "" || strings.EqualFold(value, "true") || strings.EqualFold(value, "false")
}

// IsPlain reports whether the value is harmless by its looks: a boolean, a number, a size, a version, a duration, or one
// short word in lower case.
func IsPlain(value string) bool {
	_, notDuration := time.ParseDuration(value)
	return IsTrivial(value) || numberOrVersion.MatchString(value) || notDuration == nil || shortWord.MatchString(value) && !IsCredential(value)
}
