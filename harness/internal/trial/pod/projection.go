package pod

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/host/volume"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/program"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// projectionOf returns a volume whose files come from the API as a projected one, which can express them all.
func projectionOf(v corev1.Volume) corev1.ProjectedVolumeSource {
	var source corev1.VolumeProjection
	var mode *int32
	switch {
	case v.Projected != nil:
		return *v.Projected
	case v.Secret != nil:
		source.Secret = &corev1.SecretProjection{Items: v.Secret.Items, Optional: v.Secret.Optional}
		source.Secret.Name = v.Secret.SecretName
		mode = v.Secret.DefaultMode
	case v.ConfigMap != nil:
		source.ConfigMap = &corev1.ConfigMapProjection{LocalObjectReference: v.ConfigMap.LocalObjectReference, Items: v.ConfigMap.Items, Optional: v.ConfigMap.Optional}
		mode = v.ConfigMap.DefaultMode
	case v.DownwardAPI != nil:
		source.DownwardAPI = &corev1.DownwardAPIProjection{Items: v.DownwardAPI.Items}
		mode = v.DownwardAPI.DefaultMode
	default:
		return corev1.ProjectedVolumeSource{}
	}
	return corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{source}, DefaultMode: mode}
}

// refreshVolumes is called by the mirror, so the files have changed before anything else learns of the update.
func (w *worker) refreshVolumes(update object.Update) {
	if update.ID.Resource == object.Pods.Key() && (update.ID != w.id || update.New == nil || update.New.GetUID() != w.pod.UID) {
		return
	}
	w.files.Lock()
	defer w.files.Unlock()
	for _, v := range w.volumes {
		required, optional := v.sources(w.id.Namespace)
		isSource := slices.ContainsFunc(append(required, optional...), func(source manifest.Source) bool { return source.Object == update.ID })
		if v.files == nil || !isSource && update.ID != w.id || w.life.Err() != nil {
			continue
		}
		err := w.project(v, update)
		if err != nil {
			w.World.Abort(err)
		}
	}
}

// project writes the volume's files if they have changed. While a required source is missing they stay as they are.
func (w *worker) project(v *mounted, cause object.Update) error {
	required, optional := v.sources(w.id.Namespace)
	if slices.ContainsFunc(required, func(source manifest.Source) bool { return !source.IsIn(w.source(source.Object)) }) {
		return nil
	}
	for _, source := range optional {
		w.noteOptional(v, source.Object)
	}
	files := w.filesOf(v)
	if v.files != nil && files.Equal(v.files) {
		return nil
	}
	for _, m := range w.membersThatSee(v) {
		if v.files != nil {
			w.World.Record(trace.Event{
				Type: trace.Mount, Program: m.program.Name, Pod: w.id.Name, Object: cause.ID, Revision: cause.Revision,
				Message: program.DescribeChange(v.files, files),
			})
		}
	}
	v.files = files
	err := volume.Write(v.folder, files)
	if err != nil {
		return fmt.Errorf("writing the volume %s of %s: %w", v.name, w.id, err)
	}
	return nil
}

// membersThatSee leaves out those that mount a subPath, which never changes.
func (w *worker) membersThatSee(v *mounted) []*member {
	return slices.DeleteFunc(slices.Clone(w.members), func(m *member) bool {
		return m.program == nil || !slices.ContainsFunc(m.spec.VolumeMounts, func(mount corev1.VolumeMount) bool {
			return mount.Name == v.name && mount.SubPath+mount.SubPathExpr == ""
		})
	})
}

func (w *worker) noteOptional(v *mounted, id object.ID) {
	met := v.empty[id]
	exists := w.source(id) != nil
	switch {
	case exists && met != nil:
		met()
		delete(v.empty, id)
	case !exists && met == nil:
		v.empty[id] = w.World.Needs.Add(world.Need{Program: w.main.program.Name, Object: id, Effect: "its mount of " + id.String() + " is empty"})
	}
}

func (w *worker) filesOf(v *mounted) volume.Files {
	files := volume.Files{}
	add := func(name string, content []byte, mode *int32) {
		// The container's user owns every file, so one that only a group may read has to be readable by its owner.
		files[name] = volume.File{Content: content, Mode: fs.FileMode(ptr.Deref(cmp.Or(mode, v.projection.DefaultMode), 0o644)) | 0o400}
	}
	addKeys := func(id object.ID, items []corev1.KeyToPath) {
		for key, content := range object.Files(w.source(id)) {
			if len(items) == 0 {
				add(key, content, nil)
			}
			for _, item := range items {
				if item.Key == key {
					add(item.Path, content, item.Mode)
				}
			}
		}
	}
	for _, source := range v.projection.Sources {
		switch {
		case source.Secret != nil:
			addKeys(object.Secrets.ID(w.id.Namespace, source.Secret.Name), source.Secret.Items)
		case source.ConfigMap != nil:
			addKeys(object.ConfigMaps.ID(w.id.Namespace, source.ConfigMap.Name), source.ConfigMap.Items)
		case source.ServiceAccountToken != nil:
			add(source.ServiceAccountToken.Path, []byte(v.tokens[source.ServiceAccountToken.Path]), nil)
		case source.DownwardAPI != nil:
			for _, item := range source.DownwardAPI.Items {
				add(item.Path, []byte(w.downwardFile(item)), item.Mode)
			}
		}
	}
	return files
}

func (w *worker) downwardFile(item corev1.DownwardAPIVolumeFile) string {
	if item.ResourceFieldRef != nil {
		return w.resource("", item.ResourceFieldRef)
	}
	current := w.World.Mirror.Get(w.id)
	pod := *w.pod
	if current != nil && current.GetUID() == pod.UID {
		pod.Labels = current.GetLabels()
		pod.Annotations = current.GetAnnotations()
	}
	return w.field(&pod, item.FieldRef.FieldPath)
}
