package fault

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// rewind restarts a program, and serves it as an API server would whose watch cache stopped at an earlier moment. Only a
// list or a watch with resourceVersion=0 may be given such data, so all other requests stay as they are.
type rewind struct {
	stale
	// hasCome is closed once revision has been set to that of the earlier moment.
	hasCome  chan struct{}
	revision atomic.Int64
	// restarted says that the run which has seen the present is over.
	restarted atomic.Bool

	changing sync.Mutex
	// changed holds the labels of each object that has changed since then.
	changed map[object.ID]map[string]string
}

func newRewind(f *fault) (effect, error) {
	f.spec.Signal = "KILL"
	to, err := f.Board.Add(f.spec.To, true)
	if err != nil {
		return nil, err
	}
	w := &rewind{stale: stale{fault: f}, hasCome: make(chan struct{}), changed: map[object.ID]map[string]string{}}
	// Like a from, it waits from the end of the setup.
	setUp := make(chan struct{})
	f.World.Trace.Listen(func(e trace.Event) {
		if e.Type == trace.Ready {
			to.Arm()
			close(setUp)
		}
	})
	f.World.Mirror.Listen(nil, w.observe)
	f.World.Go(func(ctx context.Context) error {
		defer to.Release()
		err := awaitClosed(ctx, setUp)
		if err == nil {
			err = to.Wait(ctx)
		}
		if err == nil {
			w.revision.Store(f.World.Cluster.Revision())
			f.World.Record(trace.Event{Type: trace.Wait, Message: "this is the moment to which " + f.named + " will be rewound"})
			close(w.hasCome)
		}
		return err
	})
	return w, nil
}

func (w *rewind) observe(update object.Update) {
	revision := w.revision.Load()
	if revision == 0 || update.Revision <= revision {
		return
	}
	w.changing.Lock()
	defer w.changing.Unlock()
	w.changed[update.ID] = cmp.Or(update.Old, update.New).GetLabels()
}

func (w *rewind) begin(ctx context.Context) (string, error) {
	err := w.await(ctx, func(ctx context.Context) error { return awaitClosed(ctx, w.hasCome) })
	if err != nil {
		return "", err
	}
	killing := &kill{fault: w.fault}
	_, err = killing.begin(ctx)
	if err != nil {
		return "", err
	}
	w.restarted.Store(true)
	w.record(trace.Event{Type: trace.FaultStep, Message: w.named + " starts again, and reaches a server that lags"})
	return killing.end(ctx)
}

// customLag is how much longer the view of custom resources lags. The server has a cache for each resource, and an operator
// that sees an old owner beside its present children is worse off than one whose whole view is old.
const customLag = time.Second

func (w *rewind) end(ctx context.Context) (message string, err error) {
	hasCustom := false
	w.streams.each(func(s *stream) {
		if object.IsBuiltin(s.request.Object.Resource) {
			s.release()
		} else {
			hasCustom = true
		}
	})
	if hasCustom {
		err = w.World.Sleep(ctx, customLag)
	}
	w.streams.each((*stream).release)
	return "the view of " + w.named + " catches up", err
}

// isCached is false for Events and aggregated APIs, which the API server keeps no watch cache of.
func (w *rewind) isCached(r *proxy.Request) bool {
	group, version, _ := r.API()
	plural, _, _ := strings.Cut(r.Object.Resource, ".")
	return plural != object.Events.Plural && len(w.Router.Named(version+"."+group)) == 0
}

func (w *rewind) intercept(r *proxy.Request, next proxy.Forward) (*proxy.Response, error) {
	if !w.restarted.Load() || isClosed(w.over) || !w.counts(r.Program) || r.Verb != "list" && r.Verb != "watch" || !w.isCached(r) {
		return next(r)
	}
	version := strconv.FormatInt(w.revision.Load(), 10)
	switch {
	case r.AcceptsOldData() && r.Verb == "list":
		response, err := next(listAt(r, version))
		if err == nil && response.Code() == http.StatusGone {
			return next(r) // no server has that moment any more
		}
		if err == nil && response.Code() == http.StatusOK {
			w.noteOld(r)
		}
		return response, err
	case r.AcceptsOldData():
		events := initialEvents(r, version)
		if events == nil {
			return next(r)
		}
		w.noteOld(r)
		return w.watch(withQuery(r, url.Values{"resourceVersion": {version}}, "sendInitialEvents", "resourceVersionMatch"), next, events)
	case r.Verb == "watch" && !r.StreamsList() && r.HTTP.URL.Query().Get("resourceVersion") == version:
		return w.watch(r, next, nil)
	}
	return next(r)
}

// noteOld records a miss if what the request is given differs from the present.
func (w *rewind) noteOld(r *proxy.Request) {
	_ = w.World.Sync(r.Context()) // it fails only if the program has gone
	w.changing.Lock()
	isOld := false
	for id, labels := range w.changed {
		isOld = isOld || r.Selects(id, labels)
	}
	w.changing.Unlock()
	if isOld {
		w.missed(r, miss{outcome: "as it was at the earlier moment"})
	}
}

// watch passes on a watch from the earlier moment. It gets those first events, and the rest when the fault ends.
func (w *rewind) watch(r *proxy.Request, next proxy.Forward, first [][]byte) (*proxy.Response, error) {
	response, err := next(r)
	tapped := w.tap(&scenario.Watches{Program: w.named}, r, response)
	if tapped != nil {
		tapped.queue = first
		w.holdBack(tapped)
	}
	return response, err
}
