// Package like leads an exploration to the failure that a log shows. The log's clues put plans first, and a trial
// matches if its programs print the log's own complaints.
package like

import (
	"context"
	"hash/maphash"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/explore/like/clue"
	"github.com/tardy/tardy/harness/internal/explore/like/joblog"
	"github.com/tardy/tardy/harness/internal/record/result"
)

// complaint is a line that may say that something is wrong.
type complaint struct {
	text, gist string
	clues      []clue.Clue
	// at is its place in the log. A trial's has a program instead.
	at      input.Position
	program string
}

// complaintOf reports whether a plain line is a complaint. What a shell prints under set -x is a command, and says nothing yet.
func complaintOf(text, gist string) (complaint, bool) {
	c := complaint{text: joblog.Unstamped(text), gist: gist}
	if strings.HasPrefix(c.text, "+ ") || strings.HasPrefix(c.text, "++ ") {
		return c, false
	}
	c.clues = clue.In(c.text)
	return c, len(c.clues) > 0 || mention.MayComplain(c.text) || strings.Contains(gist, " exit status ")
}

// Log is the complaints of a log, and what an exploration has made of them. It is safe for concurrent use.
type Log struct {
	path       string
	complaints []complaint
	// leftOut counts the complaints that there was no room for.
	leftOut int

	mutex sync.Mutex
	// usual holds the gists of the clean runs' complaints, harmless their clues, and made the objects of those runs.
	usual    []string
	harmless map[clue.Clue]bool
	made     map[object.ID]bool
	leads    []lead
	// matches holds those of all trials, by their folders.
	matches map[string]match
}

const (
	// keptBytes is the room for the complaints with a clue, and again for the others. Each costs overhead beyond its text.
	keptBytes = 4 << 20
	overhead  = 100
	// remembered is how many different lines are known again when they are repeated.
	remembered = 1 << 17
)

// recent keeps the last complaints that fit, since a job ends with its failure.
type recent struct {
	kept          []complaint
	size, dropped int
}

func (r *recent) add(c complaint) {
	r.kept = append(r.kept, c)
	r.size += len(c.text) + overhead
	for r.size > keptBytes {
		r.size -= len(r.kept[0].text) + overhead
		r.kept[0] = complaint{}
		r.kept = r.kept[1:]
		r.dropped++
	}
}

// Read reads a log of any length in the same memory. The path "-" stands for stdin.
func Read(ctx context.Context, path string, stdin io.Reader) (*Log, error) {
	var withClues, others recent
	seen, seed := map[uint64]bool{}, maphash.MakeSeed()
	err := joblog.Read(ctx, path, stdin, joblog.DefaultLimits, func(at input.Position, line string) {
		text := joblog.Plain(line)
		words := gist(text)
		hash := maphash.String(seed, words)
		if seen[hash] {
			return
		}
		if len(seen) == remembered {
			clear(seen)
		}
		seen[hash] = true
		c, complains := complaintOf(text, words)
		if !complains {
			return
		}
		c.at, c.text = at, strings.Clone(c.text) // or it would keep all of a line that was cut
		if len(c.clues) > 0 {
			withClues.add(c)
		} else {
			others.add(c)
		}
	})
	return &Log{
		path: path, complaints: slices.Concat(withClues.kept, others.kept), leftOut: withClues.dropped + others.dropped,
		harmless: map[clue.Clue]bool{}, made: map[object.ID]bool{}, matches: map[string]match{},
	}, err
}

// IsSilent reports whether nothing in the log says that something is wrong, so that no trial can match.
func (l *Log) IsSilent() bool { return len(l.complaints) == 0 }

// failedTest matches what go test, Ginkgo and Chainsaw print before the name of a test that has failed.
var failedTest = regexp.MustCompile(`--- FAIL: |\[FAIL\] `)

// HasFailed reports whether the log says that the test with that name has failed.
func (l *Log) HasFailed(test string) bool {
	name := gist(test)
	return name != " " && slices.ContainsFunc(l.complaints, func(c complaint) bool {
		return failedTest.MatchString(c.text) && strings.Contains(gist(strings.Replace(c.text, "[It] ", "", 1)), name)
	})
}

// Describe returns what is known of the log, without any match.
func (l *Log) Describe() *result.Likeness {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	described := &result.Likeness{Log: l.path, Complaints: len(l.complaints), LeftOut: l.leftOut, Clues: []result.Clue{}, Matches: []result.Match{}}
	for _, lead := range l.leads {
		described.Clues = append(described.Clues, result.Clue{Kind: string(lead.Kind), At: lead.at.String(), Plans: lead.plans})
	}
	return described
}
