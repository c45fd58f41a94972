// Package projection keeps volumes equal to the Secrets, ConfigMaps and tokens that they are made of, and records each
// change. It serves pods on any cluster, and the mounts of local programs.
package projection

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/host/volume"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// Owner is the pod or the local program that has the volumes.
type Owner struct {
	// Program is the one that misses an optional source.
	Program string
	Account object.ID
	// Pod is nil for a local program. A pod's tokens are bound to it.
	Pod *corev1.Pod
}

// Set is the volumes of one owner. No volume changes while it is locked, as it is from a program's start to its record.
type Set struct {
	sync.Mutex
	world *world.World
	life  context.Context
	owner Owner
	// onChange is called after a change to a volume that is only followed.
	onChange func()
	volumes  map[string]*Volume
}

// New returns an empty set, which stops changing when life ends. The caller passes the mirror's updates to Refresh.
// onChange is told when a volume without a folder has changed, and may be nil if there will be none.
func New(life context.Context, w *world.World, owner Owner, onChange func()) *Set {
	return &Set{world: w, life: life, owner: owner, onChange: onChange, volumes: map[string]*Volume{}}
}

// Add writes the volume's files, also if it has been added before. It reports false if there are none yet, because a
// required source is missing.
func (s *Set) Add(v *Volume) (bool, error) {
	s.Lock()
	defer s.Unlock()
	s.volumes[v.Name] = v
	if len(v.Projected.Sources) == 0 {
		return true, nil
	}
	err := s.project(v, object.Update{})
	return v.files != nil, err
}

// Get returns a volume that has been added. The set must be locked.
func (s *Set) Get(name string) *Volume { return s.volumes[name] }

// Refresh is called by the mirror, so the files have changed before anything else learns of the update.
func (s *Set) Refresh(update object.Update) {
	isOwnPod := s.owner.Pod != nil && update.New != nil && update.New.GetUID() == s.owner.Pod.UID
	if !isOwnPod && update.ID.Resource != object.Secrets.Key() && update.ID.Resource != object.ConfigMaps.Key() || s.life.Err() != nil {
		return
	}
	s.Lock()
	defer s.Unlock()
	for _, v := range s.volumes {
		required, optional := v.Sources()
		isSource := slices.ContainsFunc(append(required, optional...), func(source manifest.Source) bool { return source.Object == update.ID })
		if v.files == nil || !isSource && !isOwnPod {
			continue
		}
		err := s.project(v, update)
		if err != nil {
			s.world.Abort(err)
		}
	}
}

// project writes the volume's files if they have changed. As under the kubelet, they stay as they are while a required
// source is missing.
func (s *Set) project(v *Volume, cause object.Update) error {
	required, optional := v.Sources()
	if slices.ContainsFunc(required, func(source manifest.Source) bool { return !source.IsIn(Source(s.world, source.Object)) }) {
		return nil
	}
	for _, source := range optional {
		s.noteOptional(v, source.Object)
	}
	before := v.files
	v.files = v.currentFiles(s.world)
	switch {
	case before == nil:
	case v.files.Equal(before):
		return nil
	case s.isHeldBack(v, append(required, optional...), cause):
		v.files = before
		return nil
	default:
		s.recordChange(v, before, cause)
	}
	if v.Folder == "" {
		return nil
	}
	err := volume.Write(v.Folder, v.files)
	if err != nil {
		return fmt.Errorf("writing the volume %s of %s: %w", v.Name, s.owner.Program, err)
	}
	return nil
}

// isHeldBack reports whether a fault keeps the volume as it is for now. A kubelet updates all of a volume at once.
func (s *Set) isHeldBack(v *Volume, sources []manifest.Source, cause object.Update) bool {
	change := world.MountChange{Readers: v.Readers, Pod: cmp.Or(s.owner.Pod, &corev1.Pod{}).Name, CatchUp: func() {
		s.Lock()
		defer s.Unlock()
		if s.life.Err() != nil {
			return
		}
		err := s.project(v, object.Update{ID: cause.ID})
		if err != nil {
			s.world.Abort(err)
		}
	}}
	for _, source := range sources {
		change.Sources = append(change.Sources, source.Object)
	}
	return slices.ContainsFunc(s.world.Lags, func(lag world.Lag) bool { return lag(change) })
}

func (s *Set) recordChange(v *Volume, before volume.Files, cause object.Update) {
	for _, reader := range v.Readers {
		s.world.Record(trace.Event{
			Type: trace.Mount, Program: reader, Pod: cmp.Or(s.owner.Pod, &corev1.Pod{}).Name, Object: cause.ID, Revision: cause.Revision,
			Message: describeChange(before, v.files),
		})
	}
	if v.Folder == "" {
		s.onChange()
	}
}

func (s *Set) noteOptional(v *Volume, id object.ID) {
	if v.empty == nil {
		v.empty = map[object.ID]func(){}
	}
	met := v.empty[id]
	exists := Source(s.world, id) != nil
	switch {
	case exists && met != nil:
		met()
		delete(v.empty, id)
	case !exists && met == nil:
		v.empty[id] = s.world.Needs.Add(world.Need{Program: s.owner.Program, Object: id, Effect: "its mount of " + id.String() + " is empty"})
	}
}
