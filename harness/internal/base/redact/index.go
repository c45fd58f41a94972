package redact

import (
	"iter"
	"strings"
)

// A form that may come in pieces has an anchor every anchorEvery bytes, so each piece of minPiece bytes holds one.
const (
	anchorEvery = 32
	minPiece    = anchorEvery + MinLength
)

// index finds the secrets that may be at a place in a text in one look-up, however many there are.
type index struct {
	known map[string]bool
	// anchors holds places in the forms, by the MinLength bytes that are there.
	anchors map[string][]anchor
}

type anchor struct {
	*form
	offset int
}

// stretch is text[start:end].
type stretch struct{ start, end int }

func (x *index) add(f form) {
	if len(f.text) < MinLength || x.known[f.text] {
		return
	}
	if x.known == nil {
		x.known = map[string]bool{}
		x.anchors = map[string][]anchor{}
	}
	x.known[f.text] = true
	x.addAnchor(&f, 0)
	if !f.inPieces || len(f.text) < minPiece {
		return
	}
	last := len(f.text) - MinLength
	for offset := anchorEvery; offset < last; offset += anchorEvery {
		x.addAnchor(&f, offset)
	}
	x.addAnchor(&f, last)
}

// maxRepeats keeps a form that repeats itself, such as a run of zeros, from making each look-up slow.
const maxRepeats = 8

func (x *index) addAnchor(f *form, offset int) {
	key := f.text[offset : offset+MinLength]
	others := x.anchors[key]
	if len(others) < maxRepeats || others[len(others)-maxRepeats].form != f {
		x.anchors[key] = append(others, anchor{f, offset})
	}
}

// matches yields each secret, or piece of one, that has an anchor at that place in the text.
func (x *index) matches(text string, at int) iter.Seq[stretch] {
	return func(yield func(stretch) bool) {
		for _, a := range x.anchors[text[at:at+MinLength]] {
			found, counts := a.match(text, at)
			if counts && !yield(found) {
				return
			}
		}
	}
}

// match returns the stretch around the anchor that the text has in common with its form, and whether that is enough.
func (a anchor) match(text string, at int) (stretch, bool) {
	before, after := 0, MinLength
	for before < min(a.offset, at) && a.text[a.offset-before-1] == text[at-before-1] {
		before++
	}
	for after < min(len(a.text)-a.offset, len(text)-at) && a.text[a.offset+after] == text[at+after] {
		after++
	}
	found := stretch{at - before, at + after}
	fromStart, toEnd := before == a.offset, a.offset+after == len(a.text)
	isCutShort := fromStart && strings.HasPrefix(strings.TrimLeft(text[found.end:], " "), "...")
	isLastPiece := toEnd && strings.TrimLeft(text[:found.start], " \t") == ""
	return found, fromStart && toEnd || isCutShort || a.inPieces && (before+after >= minPiece || isLastPiece)
}
