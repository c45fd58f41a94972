package departure

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

const (
	// Of the distinct messages, so many are kept before the departure and after it.
	linesBefore, linesAfter = 4, 12
	longestLine             = 240
	// conflict is what the server says to a write from an outdated copy, which any run may have and get over.
	conflict = "the object has been modified"
	// beside is how far apart a request and the line about it may be. They reach Tardy by different ways, in either order.
	beside = 100 * time.Millisecond
)

// line is a message of the program's. Its key leaves out what differs each time that it is logged.
type line struct {
	mention.Entry
	*trace.Event
	key string
}

// isAbout reports whether the line names the act's object.
func (l *line) isAbout(a *act) bool {
	return a.target.Name != "" && slices.ContainsFunc(mention.Words(l.Text), func(word string) bool { return object.Matches(a.target.Name, word) })
}

func (c *conduct) lines(program string) []*line {
	var events []*trace.Event
	var texts []string
	for i := range c.events {
		if c.events[i].Type == trace.Log && c.events[i].Program == program {
			events, texts = append(events, &c.events[i]), append(texts, c.events[i].Message)
		}
	}
	var lines []*line
	for _, entry := range mention.Entries(texts) {
		words := strings.FieldsFunc(c.names.Text(entry.Text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' })
		words = slices.DeleteFunc(words, func(word string) bool { return strings.ContainsAny(word, "0123456789") })
		lines = append(lines, &line{entry, events[entry.Line], entry.Source + strings.Join(words, " ")})
	}
	return lines
}

// logged counts the lines of each key from a Seq on.
func logged(lines []*line, from int64) map[string]int {
	counts := map[string]int{}
	for _, l := range lines {
		if l.Seq >= from {
			counts[l.key]++
		}
	}
	return counts
}

// nearest returns the line that is most likely about an act: one beside it that names its object, or else the closest.
// A failure is logged only after it.
func nearest(lines []*line, a *act) *line {
	distance := func(l *line) time.Duration {
		if l.isAbout(a) {
			return (l.At - a.At).Abs()
		}
		return (l.At - a.At).Abs() + beside
	}
	lines = slices.DeleteFunc(slices.Clone(lines), func(l *line) bool { return (l.At-a.At).Abs() > beside || a.failed() && l.Seq < a.Seq })
	if len(lines) == 0 {
		return nil
	}
	return slices.MinFunc(lines, func(a, b *line) int { return cmp.Compare(distance(a), distance(b)) })
}

func (c *comparison) shownLine(l *line, in *conduct) result.LogLine {
	return result.LogLine{Act: in.shown(l.Event, shownText(c.Plan, l)), Source: l.Source}
}

func shownText(p *plan.Plan, l *line) string {
	// Taking a value out of its quotes may give a form of a secret that the trace did not have.
	text := p.Secrets().Redact(l.Text)
	// An error has its cause at the end, and any other line only more fields.
	if !l.Complains && utf8.RuneCountInString(text) > longestLine/2 {
		text = fmt.Sprintf("%.*s ...", longestLine/2, text)
	}
	return mention.Shorten(text, longestLine)
}

// log returns the program's messages around the departure, each once, and the telling ones wherever they are.
func (c *comparison) log() []result.LogLine {
	lines := c.here.lines(c.program)
	usual := map[string]bool{}
	for _, clean := range c.cleans {
		for _, l := range clean.lines(c.program) {
			usual[l.key] = true
		}
	}
	split, _ := slices.BinarySearchFunc(lines, c.at.Seq, func(l *line, seq int64) int { return cmp.Compare(l.Seq, seq) })
	after := distinct(lines[split:])
	telling := c.telling(lines, usual)
	kept := distinct(slices.Concat(telling, lines[max(0, split-linesBefore):split], after[:min(len(after), linesAfter)]))
	slices.SortFunc(kept, func(a, b *line) int { return cmp.Compare(a.Seq, b.Seq) })
	counts := logged(lines, c.since)
	var log []result.LogLine
	for _, l := range kept {
		shown := c.shownLine(l, c.here)
		shown.Usual, shown.Telling = usual[l.key], slices.Contains(telling, l)
		if counts[l.key] > 1 {
			shown.Times = counts[l.key]
		}
		log = append(log, shown)
	}
	return log
}

func distinct(lines []*line) []*line {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(lines), func(l *line) bool {
		isRepeated := seen[l.key]
		seen[l.key] = true
		return isRepeated
	})
}

// telling picks the line about the departure, that about a change which was made only here, and the program's last word:
// a crash, or else the last complaint that no clean run has, or else what is new.
func (c *comparison) telling(lines []*line, usual map[string]bool) []*line {
	hasConflict := c.here.first(c.since, func(a *act) bool { return a.code == http.StatusConflict && (a.miss != nil || a == c.at) }) != nil
	novel := distinct(slices.DeleteFunc(slices.Clone(lines), func(l *line) bool {
		return l.Seq < c.since || usual[l.key] || !hasConflict && strings.Contains(l.Text, conflict) || c.isOfShutdown(l)
	}))
	complaints := slices.DeleteFunc(slices.Clone(novel), func(l *line) bool { return !l.Complains })
	isAboutIt := func(l *line) bool {
		return !c.at.isRequest() || (l.At-c.at.At).Abs() < beside || l.isAbout(c.at)
	}
	picked := []*line{firstLine(complaints, isAboutIt)}
	switch {
	case picked[0] != nil:
	case c.wasStopped():
		picked[0] = c.lastWords(lines)
	case c.at.Type != trace.Unanswered:
		picked[0] = nearest(lines, c.at)
	}
	crash := firstLine(novel, func(l *line) bool { return l.Crash })
	if crash == nil && len(c.extra) > 0 && c.extra[0].stored {
		picked = append(picked, nearest(lines, c.extra[0].act))
	}
	switch {
	case crash != nil:
		picked = append(picked, crash)
	case len(complaints) > 0:
		picked = append(picked, complaints[len(complaints)-1])
	case len(novel) > 0 && !c.wasStopped() && c.at.Type != trace.Unanswered: // what is new then is only about its start
		picked = append(picked, novel[0])
	}
	return distinct(slices.DeleteFunc(picked, func(l *line) bool { return l == nil }))
}

// lastWords returns the last line on the way to the change after which the program was stopped, or nil.
func (c *comparison) lastWords(lines []*line) (last *line) {
	change := c.interrupted()
	if change == nil {
		return nil
	}
	earlier := c.here.last(change.Seq, isStored)
	for _, l := range lines {
		if l.Seq < c.at.Seq && (earlier == nil || l.Seq > earlier.Seq) {
			last = l
		}
	}
	return last
}

// isOfShutdown reports whether the line came just before an exit that is nothing to hold against an operator.
func (c *comparison) isOfShutdown(l *line) bool {
	if !c.Roles.IsOperator(c.program) || c.hasCrashed() || c.at.Type == trace.Exit && !c.wasStopped() {
		return false
	}
	return slices.ContainsFunc(c.Runs, func(r history.Run) bool {
		return r.Exit != nil && r.Exit.Signal == "" && r.IsOwn(l.Event) && r.Exit.Seq > l.Seq && r.Exit.At-l.At < beside
	})
}

func firstLine(lines []*line, passes func(*line) bool) *line {
	i := slices.IndexFunc(lines, passes)
	if i < 0 {
		return nil
	}
	return lines[i]
}

// unlogged returns the line with which a clean run accompanies the first missing change, if this run never has it.
func (c *comparison) unlogged() *result.LogLine {
	if len(c.missing) == 0 || !c.missing[0].stored || c.missing[0].name == c.at.name {
		return nil
	}
	own, lines := c.here.lines(c.program), c.cleans[0].lines(c.program)
	since, here, clean := logged(own, c.here.from), logged(own, 0), logged(lines, 0)
	lines = slices.DeleteFunc(lines, func(l *line) bool { return since[l.key] > 0 || here[l.key] >= clean[l.key] })
	l := nearest(lines, c.missing[0].act)
	if l == nil {
		return nil
	}
	return new(c.shownLine(l, c.cleans[0]))
}
