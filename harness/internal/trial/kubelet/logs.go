package kubelet

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/tardy/tardy/harness/internal/trial/world"
)

// keptBytes is how much of a run's latest output kubectl logs can show. The trial's own log has more.
const keptBytes = 1 << 20

// runLog is the output of one run of a container.
type runLog struct {
	mutex sync.Mutex
	lines []logLine
	size  int
	// dropped counts the lines before the first that is kept.
	dropped int
	ended   bool
	// changes tells of each line, and of the end.
	changes world.Broadcast
}

type logLine struct {
	at   time.Time
	text string
}

func (l *runLog) update(change func()) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	change()
	l.changes.Announce()
}

func (l *runLog) add(at time.Time, text string) {
	l.update(func() {
		l.lines = append(l.lines, logLine{at: at, text: text})
		l.size += len(text) + 1
		for l.size > keptBytes {
			l.size -= len(l.lines[0].text) + 1
			l.lines = l.lines[1:]
			l.dropped++
		}
	})
}

func (l *runLog) end() { l.update(func() { l.ended = true }) }

// from returns the lines from a number on, the number of the next, and a channel for more, which is nil after the end.
func (l *runLog) from(number int) (lines []logLine, next int, more <-chan struct{}) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if !l.ended {
		more = l.changes.Next()
	}
	return l.lines[max(0, number-l.dropped):], l.dropped + len(l.lines), more
}

func (k *Kubelet) writeLog(response http.ResponseWriter, request *http.Request) {
	query := request.URL.Query() // which the API server has validated
	kept, err := k.logOf(request, query.Has("previous"))
	if err != nil {
		http.Error(response, err.Error(), http.StatusBadRequest)
		return
	}
	response.Header().Set("Content-Type", "text/plain")
	lines, next, more := kept.from(0)
	count, err := strconv.Atoi(query.Get("tailLines"))
	if err == nil {
		lines = lines[max(0, len(lines)-count):]
	}
	limit, err := strconv.ParseInt(query.Get("limitBytes"), 10, 64)
	if err != nil {
		limit = math.MaxInt64
	}
	for {
		written, _ := io.CopyN(response, render(lines, query, k.world.Clock.Wall()), limit) // the reader may have gone
		limit -= written
		if limit == 0 || !query.Has("follow") || more == nil || http.NewResponseController(response).Flush() != nil {
			return
		}
		select {
		case <-more:
		case <-request.Context().Done():
			return
		}
		lines, next, more = kept.from(next)
	}
}

func render(lines []logLine, query url.Values, now time.Time) io.Reader {
	var text bytes.Buffer
	since, _ := time.Parse(time.RFC3339, query.Get("sinceTime"))
	age, err := time.ParseDuration(query.Get("sinceSeconds") + "s")
	if err == nil {
		since = now.Add(-age)
	}
	for _, line := range lines {
		if query.Has("timestamps") {
			line.text = line.at.UTC().Format(time.RFC3339Nano) + " " + line.text
		}
		if !line.at.Before(since) {
			text.WriteString(line.text + "\n")
		}
	}
	return &text
}

func (k *Kubelet) logOf(request *http.Request, previous bool) (*runLog, error) {
	m, err := k.memberOf(request)
	if err != nil {
		return nil, err
	}
	m.worker.mutex.Lock()
	defer m.worker.mutex.Unlock()
	kept := m.log
	// While a container waits for its restart, its last run counts as the previous one too.
	if previous && m.status.State.Waiting == nil {
		kept = m.previousLog
	}
	switch {
	case kept != nil:
		return kept, nil
	case previous:
		return nil, fmt.Errorf("previous terminated container %q in pod %q not found", m.spec.Name, m.worker.id.Name)
	}
	return nil, fmt.Errorf("container %q in pod %q is waiting to start", m.spec.Name, m.worker.id.Name)
}
