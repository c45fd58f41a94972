package cluster

import (
	"net/http"
	"sync"

	"k8s.io/client-go/rest"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
)

// Ledger remembers what the harness and the programs wrote to a cluster in which others write too.
type Ledger struct {
	mutex sync.Mutex
	// created has an entry for each object that was written, which is true if the trial created it.
	created map[object.ID]bool
	// theirs holds the names that somebody else had first.
	theirs map[object.ID]bool
}

// Observe makes the config's clients keep the ledger.
func (l *Ledger) Observe(config *rest.Config) {
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return proxy.ObserveWrites(next, l.Wrote) })
}

// Wrote implements Cluster.
func (l *Ledger) Wrote(id object.ID, created bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.created == nil {
		l.created = map[object.ID]bool{}
	}
	// A review is created, and has no name because it is never stored.
	if id.Name != "" {
		l.created[id] = l.created[id] || created && !l.theirs[id]
	}
}

// Existed implements Shared.
func (l *Ledger) Existed(id object.ID) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.theirs == nil {
		l.theirs = map[object.ID]bool{}
	}
	l.theirs[id] = !l.created[id]
}

// Owns implements Shared.
func (l *Ledger) Owns(id object.ID) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.created[id]
}

// Take empties the ledger, and returns for each object that was written whether it was created too.
func (l *Ledger) Take() map[object.ID]bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	taken := l.created
	l.created = nil
	l.theirs = nil
	return taken
}
