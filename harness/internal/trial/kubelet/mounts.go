package kubelet

import (
	"cmp"
	"os"
	"path/filepath"

	securejoin "github.com/cyphar/filepath-securejoin"

	"github.com/tardy/tardy/harness/internal/host/container"
)

func (m *member) mounts(env environment) ([]container.Mount, error) {
	w := m.worker
	err := os.WriteFile(m.terminationLog(), nil, 0o600)
	if err != nil {
		return nil, err
	}
	mounts := []container.Mount{
		{Source: m.terminationLog(), Target: m.spec.TerminationMessagePath},
		{Source: filepath.Join(w.folder, "shm"), Target: "/dev/shm"},
	}
	for _, name := range []string{"hosts", "hostname", "resolv.conf"} {
		mounts = append(mounts, container.Mount{Source: filepath.Join(w.folder, name), Target: "/etc/" + name})
	}
	w.observed.Volumes.Lock()
	defer w.observed.Volumes.Unlock()
	for _, mount := range m.spec.VolumeMounts {
		v := w.observed.Volumes.Get(mount.Name)
		// An earlier container may have left a link in the volume, which must not lead out of it.
		source, err := securejoin.SecureJoin(v.Folder, cmp.Or(env.expand(mount.SubPathExpr), mount.SubPath))
		if err != nil {
			return nil, err
		}
		_, err = os.Stat(source)
		if err != nil {
			err = os.MkdirAll(source, 0o755)
		}
		if err != nil {
			return nil, err
		}
		mounts = append(mounts, container.Mount{Source: source, Target: filepath.Join("/", mount.MountPath), ReadOnly: mount.ReadOnly || len(v.Projected.Sources) > 0})
	}
	return mounts, makeRoomForNested(mounts)
}

// makeRoomForNested gives each mount that lies in a read-only one its place there, which the container cannot make.
func makeRoomForNested(mounts []container.Mount) error {
	for _, inner := range mounts {
		var outer container.Mount
		var within string
		for _, other := range mounts {
			way, err := filepath.Rel(other.Target, inner.Target)
			if err == nil && way != "." && filepath.IsLocal(way) && len(other.Target) > len(outer.Target) {
				outer, within = other, way
			}
		}
		if !outer.ReadOnly {
			continue
		}
		place, err := securejoin.SecureJoin(outer.Source, within)
		if err == nil {
			err = makeLike(place, inner.Source)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// makeLike makes a folder or an empty file, whichever the model is, unless something is at the path.
func makeLike(path, model string) error {
	_, err := os.Stat(path)
	if err == nil {
		return nil
	}
	info, err := os.Stat(model)
	if err != nil {
		return err
	}
	if info.IsDir() {
		return os.MkdirAll(path, 0o755)
	}
	err = os.MkdirAll(filepath.Dir(path), 0o755)
	if err != nil {
		return err
	}
	return os.WriteFile(path, nil, 0o644)
}
