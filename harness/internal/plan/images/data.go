package images

import (
	"maps"
	"slices"

	"github.com/tardy/tardy/harness/internal/host/image"
)

// All returns the images that have been loaded, by their names.
func (s *Store) All() map[string]image.Image {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return maps.Clone(s.loaded)
}

// Add takes images that have been loaded, here or by another process. The first of a name stays, so that
// a tag means one image for a whole run.
func (s *Store) Add(other map[string]image.Image) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	all := map[string]image.Image{}
	maps.Copy(all, other)
	maps.Copy(all, s.loaded)
	s.loaded = all
}

// KeepBuildsOf takes the Go commands that another store has built as up to date, so that all of a run's trials have the
// same build even if the source is edited meanwhile.
func (s *Store) KeepBuildsOf(other *Store) {
	other.loading.Lock()
	compiled := slices.Clone(other.compiled)
	other.loading.Unlock()
	s.loading.Lock()
	defer s.loading.Unlock()
	s.compiled = append(s.compiled, compiled...)
}
