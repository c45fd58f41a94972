package history

import (
	"cmp"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// misses knows what made each miss good.
type misses struct {
	// outcomes holds one for each miss, by its Seq.
	outcomes map[int64]*outcome
	// open holds the outcomes that a later reply may still change. The misses of one wish share one until it comes true.
	open map[asker]map[wish]*outcome
	// unanswered holds the misses of each request that has no reply yet.
	unanswered map[int64][]*trace.Event
}

type asker struct{ program, resource string }

// wish is what a program wanted, and which fault was in its way.
type wish struct {
	object object.ID
	reads  bool
	fault  int
}

// outcome holds the Seq of the later reply that did the same, and those of the replies that opened a watch which would
// bring the thing, or that showed it in another way.
type outcome struct {
	got           int64
	watched, seen []int64
}

func newMisses() misses {
	return misses{outcomes: map[int64]*outcome{}, open: map[asker]map[wish]*outcome{}, unanswered: map[int64][]*trace.Event{}}
}

func (h *History) observeMiss(e *trace.Event) {
	m := &h.misses
	who := asker{e.Program, e.Object.Resource}
	switch {
	case e.Type == trace.Miss && e.Request != 0 && h.FaultOf(e) != nil:
		if m.open[who] == nil {
			m.open[who] = map[wish]*outcome{}
		}
		key := wish{e.Object, e.Reads(), e.Fault}
		if m.open[who][key] == nil {
			m.open[who][key] = &outcome{}
		}
		m.outcomes[e.Seq] = m.open[who][key]
		m.unanswered[e.Request] = append(m.unanswered[e.Request], e)
	case e.Type == trace.Response:
		own := m.unanswered[e.Request]
		delete(m.unanswered, e.Request)
		if e.Succeeded() {
			h.makeGood(e, own)
		}
	}
}

// makeGood takes a successful reply, and the misses of its own request.
func (h *History) makeGood(reply *trace.Event, own []*trace.Event) {
	for _, miss := range own {
		// A request that was only held up got all that it asked for. A read under any other fault succeeds without the
		// object, or with a pod that is not ready.
		if !miss.Reads() || h.FaultOf(miss).Traits.Reach == faultkind.OwnPrograms {
			h.misses.outcomes[miss.Seq] = &outcome{got: reply.Seq}
		}
	}
	open := h.misses.open[asker{reply.Program, reply.Object.Resource}]
	for key, o := range open {
		switch {
		case !reply.Object.Covers(key.object):
		case reply.Verb == "watch":
			if key.reads && !slices.ContainsFunc(own, func(miss *trace.Event) bool { return h.misses.outcomes[miss.Seq] == o }) {
				o.watched = append(o.watched, reply.Seq)
			}
		case len(own) > 0:
		case key.reads || !reply.Reads():
			o.got = reply.Seq
			delete(open, key)
		default:
			o.seen = append(o.seen, reply.Seq)
		}
	}
}

// Got reports whether, before a Seq, the program got what it had missed.
func (h *History) Got(miss *trace.Event, before int64) bool {
	ended := h.FaultOf(miss).EndSeq() < before
	o := h.misses.outcomes[miss.Seq]
	if miss.Verb == "watch" || o == nil {
		return ended
	}
	return anyBetween([]int64{o.got}, miss.Seq, before) || ended && anyBetween(o.watched, miss.Seq, before)
}

// Saw reports whether, before a Seq, the program had any sign that what it missed was there after all. It is more
// lenient than Got, since it decides whether a program is blamed for saying nothing.
func (h *History) Saw(miss *trace.Event, before int64) bool {
	ended := h.FaultOf(miss).EndSeq() < before
	o := cmp.Or(h.misses.outcomes[miss.Seq], &outcome{})
	return h.Got(miss, before) || anyBetween(o.seen, miss.Seq, before) || ended && miss.Verb != "get" && miss.Verb != "create"
}

func anyBetween(seqs []int64, after, before int64) bool {
	return slices.ContainsFunc(seqs, func(seq int64) bool { return seq > after && seq < before })
}
