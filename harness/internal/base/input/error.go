// Package input reads the YAML that users write and reports what is wrong with it.
package input

import (
	"errors"
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Position is a place in a user's file. Line is 0 when it is not known.
type Position struct {
	File string
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Errorf returns an *Error at this position.
func (p Position) Errorf(format string, args ...any) error {
	return &Error{Position: p, Cause: fmt.Sprintf(format, args...)}
}

// Error is a mistake in what the user gave us, as opposed to a failure of ours.
type Error struct {
	Position
	Cause string
}

func (e *Error) Error() string {
	if e.File == "" {
		return e.Cause
	}
	return e.String() + ": " + e.Cause
}

// Errorf returns an *Error that belongs to no file, such as one about a flag.
func Errorf(format string, args ...any) error {
	return Position{}.Errorf(format, args...)
}

// IsError reports whether err holds an *Error.
func IsError(err error) bool {
	var target *Error
	return errors.As(err, &target)
}

// Suggest returns the tail of a message about an unknown word: the nearest known one, or else a short list of them.
func Suggest(word string, known []string) string {
	best := ""
	distance := max(2, len(word)/3) + 1
	for _, candidate := range known {
		// Swapped letters count twice, so of two equally near words the one of the same length is the likelier.
		d := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate))
		if d < len(word) && (d < distance || d == distance && best != "" && len(candidate) == len(word)) {
			best = candidate
			distance = d
		}
	}
	switch {
	case best != "":
		return fmt.Sprintf("; did you mean %q?", best)
	case len(known) > 0 && len(known) <= 32:
		return "; use one of " + strings.Join(known, ", ")
	}
	return ""
}

// InProcess stands in a file for a command that was a Go function.
const InProcess = "${func}"
