package kubelet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/tardy/tardy/harness/internal/host/container"
	"github.com/tardy/tardy/harness/internal/plan/images"
)

// describe returns what the container runs and sees, as things stand now.
func (m *member) describe(ctx context.Context) (container.Spec, error) {
	env := m.environment()
	mounts, err := m.mounts(env)
	if err != nil {
		return container.Spec{}, fmt.Errorf("preparing the mounts of %s: %w", m.worker.id, err)
	}
	spec := container.Spec{Mounts: mounts, Dir: m.spec.WorkingDir, Stdin: m.spec.Stdin, StdinOnce: m.spec.StdinOnce, Terminal: m.spec.TTY}
	spec.ReadOnly = m.spec.SecurityContext != nil && ptr.Deref(m.spec.SecurityContext.ReadOnlyRootFilesystem, false)
	wanted := m.user()
	if wanted.notRoot && wanted.id != nil && *wanted.id == 0 {
		return spec, m.errorf("has runAsNonRoot and runAsUser: 0, which the kubelet refuses")
	}
	spec.Groups, _ = m.worker.groups()
	base := environment{"HOSTNAME": m.worker.hostname()}
	fill := m.fromMachine
	if images.HasFiles(m.worker.world.Plan, m.spec.Image) {
		fill = m.fromImage
	}
	err = fill(ctx, &spec, base, command{words: env.expandAll(m.spec.Command), args: env.expandAll(m.spec.Args)})
	if err != nil {
		return spec, err
	}
	if len(spec.Args) == 0 {
		return spec, m.errorf("has no command to run")
	}
	maps.Copy(base, env)
	for _, name := range slices.Sorted(maps.Keys(base)) {
		spec.Env = append(spec.Env, name+"="+base[name])
	}
	return spec, nil
}

// command is a container's command and args, with their variables filled in.
type command struct{ words, args []string }

func (m *member) fromImage(ctx context.Context, spec *container.Spec, env environment, given command) error {
	w := m.worker
	loaded, have := w.images.Get(m.spec.Image)
	if !have {
		defer w.world.Meter.Stall()()
		var err error
		loaded, err = w.images.Load(ctx, w.world.Plan, m.spec.Image)
		if err != nil {
			return err
		}
	}
	spec.Image = loaded.Root
	spec.Args = images.ImageCommand(loaded.Config, given.words, given.args)
	spec.Dir = cmp.Or(spec.Dir, loaded.Config.WorkingDir, "/")
	wanted := m.user()
	user, err := loaded.User(wanted.id, wanted.group)
	if err != nil {
		return m.errorf("cannot run: %v", err)
	}
	if wanted.notRoot && wanted.id == nil && (user.UID == 0 || !loaded.HasNumericUser()) {
		return m.errorf("has runAsNonRoot, but its image's user is %q; the kubelet needs a number other than 0", cmp.Or(loaded.Config.User, "root"))
	}
	m.stopSignal, err = loaded.StopSignal()
	if err != nil {
		return m.errorf("cannot run: %v", err)
	}
	for _, folder := range slices.Sorted(maps.Keys(loaded.Config.Volumes)) {
		spec.Writable = append(spec.Writable, filepath.Join("/", folder))
	}
	spec.UID = user.UID
	spec.GID = user.GID
	env["HOME"] = user.Home
	env["PATH"] = images.UsualPath
	env.add(loaded.Config.Env)
	return nil
}

// add takes an image's variables, each as NAME=VALUE.
func (e environment) add(entries []string) {
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		e[name] = value
	}
}

func (m *member) fromMachine(_ context.Context, spec *container.Spec, env environment, given command) error {
	w := m.worker
	p := w.world.Plan
	spec.Args = slices.Concat(given.words, given.args)
	shown := w.machine.shown
	mapped := images.InContainer(p, m.spec.Image, m.spec.Command)
	if !mapped.Host {
		build, err := images.Build(p, mapped)
		if err != nil {
			return m.errorf("cannot run: %v", err)
		}
		spec.Args = images.BuildCommand(build, given.words, given.args, w.machine.has)
		spec.Dir = cmp.Or(spec.Dir, p.Folder)
		shown = slices.Concat(shown, needsOf(build))
	}
	spec.Dir = cmp.Or(spec.Dir, "/")
	wanted := m.user()
	if wanted.notRoot {
		spec.UID = images.UsualUser
	}
	spec.UID = int(ptr.Deref(wanted.id, int64(spec.UID)))
	spec.GID = int(ptr.Deref(wanted.group, 0))
	env["HOME"] = "/tmp"
	env["PATH"] = w.machine.path
	extras := images.Extras(p, mapped)
	env.add(extras.Env)
	volumes := spec.Mounts
	for inImage, path := range extras.Files {
		covers := func(volume container.Mount) bool {
			return strings.HasPrefix(inImage+"/", filepath.Clean(volume.Target)+"/")
		}
		if inImage == path {
			shown = append(slices.Clip(shown), path)
		} else if !slices.ContainsFunc(volumes, covers) {
			spec.Mounts = append(spec.Mounts, container.Mount{Source: path, Target: inImage, ReadOnly: true})
		}
	}
	spec.Mounts = append(spec.Mounts, container.Mount{Source: filepath.Join(w.folder, "nsswitch.conf"), Target: "/etc/nsswitch.conf"})
	spec.ShowMachine(shown, w.machine.hidden)
	return nil
}

// wantedUser is what the security contexts say. The container's own comes before the pod's.
type wantedUser struct {
	id, group *int64
	notRoot   bool
}

func (m *member) user() wantedUser {
	own := cmp.Or(m.spec.SecurityContext, &corev1.SecurityContext{})
	pod := cmp.Or(m.worker.pod.Spec.SecurityContext, &corev1.PodSecurityContext{})
	return wantedUser{
		id: cmp.Or(own.RunAsUser, pod.RunAsUser), group: cmp.Or(own.RunAsGroup, pod.RunAsGroup),
		notRoot: ptr.Deref(cmp.Or(own.RunAsNonRoot, pod.RunAsNonRoot), false),
	}
}

// groups returns the further groups of the pod's users: those that the node has room for, and the rest.
func (w *worker) groups() (given, lacking []int) {
	security := cmp.Or(w.pod.Spec.SecurityContext, &corev1.PodSecurityContext{})
	var all []int
	for _, group := range security.SupplementalGroups {
		all = append(all, int(group))
	}
	if security.FSGroup != nil {
		all = append(all, int(*security.FSGroup))
	}
	slices.Sort(all)
	all = slices.Compact(all)
	room := min(len(all), w.network.RoomForGroups())
	isEveryonesOwn := func(group int) bool {
		return !slices.ContainsFunc(w.members, func(m *member) bool { return ptr.Deref(m.user().group, -1) != int64(group) })
	}
	return all[:room], slices.DeleteFunc(all[room:], isEveryonesOwn)
}
