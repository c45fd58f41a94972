package projection

import (
	"bytes"
	"cmp"
	"io/fs"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/host/volume"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// Volume is one folder. It may not be changed once it has been given to a Set.
type Volume struct {
	Name, Namespace string
	// Folder is empty for a volume that a real kubelet writes, and that is only followed here.
	Folder string
	// Projected has no sources for a volume that is only a folder.
	Projected corev1.ProjectedVolumeSource
	// Readers names the programs that see its files change.
	Readers []string
	// Downward, if set, returns a file of the downward API, and Extra files that come from no object.
	Downward func(corev1.DownwardAPIVolumeFile) string
	Extra    func() map[string][]byte

	// tokens holds the service account's, by their paths.
	tokens map[string]string
	// files is nil until they have been written.
	files volume.Files
	// empty holds, for each optional source that does not exist, what ends that need.
	empty map[object.ID]func()
}

// Of returns a volume whose files come from the API as a projected one, which can express them all.
func Of(v corev1.Volume) corev1.ProjectedVolumeSource {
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

// Sources returns the objects that the volume's files come from.
func (v *Volume) Sources() (required, optional []manifest.Source) {
	return manifest.VolumeSources(v.Namespace, corev1.Volume{VolumeSource: corev1.VolumeSource{Projected: &v.Projected}})
}

// Source returns an object that a program takes files or variables from, or nil. Nearly every pod mounts the root CA,
// so that is there even where its publisher is turned off.
func Source(w *world.World, id object.ID) *object.Object {
	found := w.Mirror.Get(id)
	isRootCA := id == object.ConfigMaps.ID(id.Namespace, plan.RootCA)
	if found == nil && isRootCA && !slices.Contains(w.Plan.NamespaceDefaults(id.Namespace), id) {
		ca, _ := w.Cluster.Certificates()
		found, _ = object.ConfigMaps.From(&corev1.ConfigMap{Data: map[string]string{"ca.crt": string(ca)}}) // any ConfigMap converts
	}
	return found
}

// currentFiles returns what the volume is to hold, as things stand now.
func (v *Volume) currentFiles(w *world.World) volume.Files {
	files := volume.Files{}
	if v.Extra != nil {
		files = volume.Plain(v.Extra())
	}
	add := func(name string, content []byte, mode *int32) {
		// The container's user owns every file, so one that only a group may read has to be readable by its owner.
		files[name] = volume.File{Content: content, Mode: fs.FileMode(ptr.Deref(cmp.Or(mode, v.Projected.DefaultMode), 0o644)) | 0o400}
	}
	addKeys := func(id object.ID, items []corev1.KeyToPath) {
		for key, content := range object.Files(Source(w, id)) {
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
	for _, source := range v.Projected.Sources {
		switch {
		case source.Secret != nil:
			addKeys(object.Secrets.ID(v.Namespace, source.Secret.Name), source.Secret.Items)
		case source.ConfigMap != nil:
			addKeys(object.ConfigMaps.ID(v.Namespace, source.ConfigMap.Name), source.ConfigMap.Items)
		case source.ServiceAccountToken != nil:
			add(source.ServiceAccountToken.Path, []byte(v.tokens[source.ServiceAccountToken.Path]), nil)
		case source.DownwardAPI != nil && v.Downward != nil:
			for _, item := range source.DownwardAPI.Items {
				add(item.Path, []byte(v.Downward(item)), item.Mode)
			}
		}
	}
	return files
}

// describeChange says what has happened to a mount, for the trace.
func describeChange(before, after volume.Files) string {
	what := "files"
	for _, files := range []volume.Files{before, after} {
		for _, file := range files {
			if bytes.Contains(file.Content, []byte("BEGIN CERTIFICATE")) {
				what = "certificate"
			}
		}
	}
	switch {
	case len(before) == 0:
		return what + " appeared"
	case len(after) == 0:
		return what + " disappeared"
	}
	return what + " changed"
}
