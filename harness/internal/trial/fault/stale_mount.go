package fault

import (
	"context"
	"slices"
	"sync"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// staleMount keeps the volumes with a Secret or a ConfigMap as they are, as a kubelet does until it next syncs their pod.
type staleMount struct {
	*fault
	source object.ID

	holding  sync.Mutex
	catchUps []func()
}

func newStaleMount(f *fault) effect {
	s := &staleMount{fault: f, source: faultkind.Ref{To: faultkind.Mount, Text: &f.spec.Stale.Mount}.ID()}
	f.World.Lags = append(f.World.Lags, s.holds)
	return s
}

func (s *staleMount) begin(context.Context) (string, error) {
	return "mounts of " + s.source.String() + " fall behind", nil
}

func (s *staleMount) end(context.Context) (string, error) {
	s.holding.Lock()
	catchUps := s.catchUps
	s.holding.Unlock()
	for _, catchUp := range catchUps {
		catchUp()
	}
	return "mounts of " + s.source.String() + " catch up", nil
}

func (s *staleMount) holds(change world.MountChange) bool {
	s.holding.Lock()
	defer s.holding.Unlock()
	if !s.isActing() || !slices.ContainsFunc(change.Sources, s.source.Covers) || !slices.ContainsFunc(change.Readers, s.counts) {
		return false
	}
	s.catchUps = append(s.catchUps, change.CatchUp)
	for _, reader := range change.Readers {
		s.count(past, trace.Event{Program: reader, Pod: change.Pod, Object: s.source, Message: "its mount of " + s.source.String() + " stays as it was"})
	}
	return true
}
