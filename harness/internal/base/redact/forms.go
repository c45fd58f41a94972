package redact

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// form is one way in which a program may print a secret.
type form struct {
	text string
	// inPieces says that it may be spread over several lines, so that a piece of it has to be hidden too.
	inPieces bool
}

// longLine is the length from which a line may be cut into pieces when it is read. Base64 gets wrapped at any length.
const longLine = 4 << 10

// formsOf returns the value in base64, and each of its lines as it is, as a URL has it, and as a quoted string has it,
// since output is handled line by line. Quoting twice gives the form in a JSON annotation that is itself printed as JSON.
func formsOf(value string) []form {
	if len(value) < MinLength-2 {
		return nil
	}
	forms := []form{{base64.StdEncoding.EncodeToString([]byte(value)), true}}
	if !utf8.ValidString(value) {
		return forms
	}
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		isPEMBoundary := strings.HasPrefix(line, "-----") && strings.HasSuffix(line, "-----")
		if isPEMBoundary {
			continue
		}
		texts := []string{line}
		if len(line) >= MinLength && len(line) < longLine {
			texts = append(texts, url.QueryEscape(line), url.PathEscape(line))
		}
		for _, once := range escaped(line) {
			texts = append(append(texts, once), escaped(once)...)
		}
		for _, text := range texts {
			forms = append(forms, form{text, len(text) >= longLine})
		}
	}
	return forms
}

// escaped returns the ways in which JSON encoders and Go's %q write the text, as far as they differ from it.
func escaped(text string) []string {
	forHTML, _ := json.Marshal(text) // a string always encodes
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text)
	plain := strings.TrimSpace(buffer.String())
	var forms []string
	for _, quoted := range []string{string(forHTML), plain, strconv.Quote(text), asciiOnly(plain)} {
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
