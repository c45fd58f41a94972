package kubelet

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/host/container"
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

// kubeletAddress is where the API server calls the node.
var kubeletAddress = netip.AddrPortFrom(container.NodeAddress, 10250)

// serveLogs answers the API server's calls of the kubelet.
func (k *Kubelet) serveLogs() error {
	ctx := k.world.Context()
	listener, err := k.network.Listen(ctx, kubeletAddress)
	if err != nil {
		return fmt.Errorf("listening for requests of logs: %w", err)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("/containerLogs/{namespace}/{pod}/{container}", k.writeLog)
	routes.HandleFunc("/", func(response http.ResponseWriter, _ *http.Request) {
		http.Error(response, "this cluster's kubelet only serves logs; exec, attach and port-forward need --cluster kind", http.StatusNotImplemented)
	})
	_, certificate := k.world.Cluster.Certificates()
	server := &http.Server{
		Handler: routes, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12},
	}
	go func() { _ = server.ServeTLS(listener, "", "") }()
	context.AfterFunc(ctx, func() { _ = server.Close() })
	return nil
}

func (k *Kubelet) writeLog(response http.ResponseWriter, request *http.Request) {
	query := request.URL.Query() // which the API server has validated
	kept, err := k.logOf(object.Pods.ID(request.PathValue("namespace"), request.PathValue("pod")), request.PathValue("container"), query.Has("previous"))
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
	for {
		writeLines(response, lines, query, k.world.Clock.Wall())
		if !query.Has("follow") || more == nil || http.NewResponseController(response).Flush() != nil {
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

func writeLines(to io.Writer, lines []logLine, query url.Values, now time.Time) {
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
			_, _ = io.WriteString(to, line.text+"\n") // the reader may have gone
		}
	}
}

func (k *Kubelet) logOf(pod object.ID, name string, previous bool) (*runLog, error) {
	w := k.workerOf(pod)
	if w == nil {
		return nil, fmt.Errorf("nothing runs in %s, since the scenario's images has none of its own", pod)
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, m := range w.members {
		kept := m.log
		// While a container waits for its restart, its last run counts as the previous one too.
		if previous && m.status.State.Waiting == nil {
			kept = m.previousLog
		}
		if m.spec.Name == name && kept != nil {
			return kept, nil
		}
	}
	if previous {
		return nil, fmt.Errorf("previous terminated container %q in pod %q not found", name, pod.Name)
	}
	return nil, fmt.Errorf("container %q in pod %q is waiting to start", name, pod.Name)
}
