package program

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/host/port"
	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/world"
	"github.com/tardy/tardy/harness/scenario"
)

// Local launches an operator or a gate on this machine. It gives it what a pod would: a home, an identity and mounts.
type Local struct {
	// Path is the program's place in the plan, and Scratch the trial's private folder.
	Path, Scratch string
	Spec          scenario.Program

	program *Program
	world   *world.World
	home    string
	account object.ID
	mounts  []*mount
	// remap is nil unless the program has its files where a pod would.
	remap *process.Remap
	// nowhere is a port that refuses connections.
	nowhere *port.Port
	// These are guarded by the program's mutex.
	token  string
	broken *Breakage
}

// temporary is the trial's own TMPDIR. It is short, since programs put sockets there.
func (l *Local) temporary() string { return filepath.Join(l.Scratch, "tmp") }

// Open implements Launcher.
func (l *Local) Open(p *Program) (*proxy.Listener, error) {
	folder := filepath.Join(l.Scratch, "programs", p.Name)
	mounts := filepath.Join(folder, "mounts")
	l.program = p
	l.world = p.world
	l.Spec = plan.Fill(l.Spec, func(string) string { return mounts })
	l.home = filepath.Join(folder, "home")
	l.account = object.ServiceAccounts.ID(cluster.SystemNamespace, p.Name)
	if l.Spec.ServiceAccount != "" {
		l.account = object.ServiceAccounts.In(l.Spec.ServiceAccount)
	}
	if l.Spec.InCluster {
		l.remap = &process.Remap{Root: filepath.Join(folder, "root"), Folders: map[string]string{accountFolder: l.accountFiles()}}
	}
	for _, written := range l.Spec.Mounts {
		m := newMount(p, written, mounts)
		l.mounts = append(l.mounts, m)
		if filepath.IsAbs(written.At) {
			l.remap.Folders[filepath.Clean(written.At)] = m.folder
		}
	}
	for _, needed := range []string{filepath.Dir(l.kubeconfig()), mounts, l.temporary()} {
		err := os.MkdirAll(needed, 0o700)
		if err != nil {
			return nil, fmt.Errorf("making the folders of %s: %w", p.Name, err)
		}
	}
	var err error
	l.nowhere, err = port.Reserve()
	if err != nil {
		return nil, err
	}
	_, certificate := l.world.Cluster.Certificates()
	return proxy.Listen(proxy.Loopback, l.world.Client.Config, certificate)
}

// Close implements Launcher.
func (l *Local) Close() {
	if l.nowhere != nil {
		l.nowhere.Release()
	}
}

// Prepare implements Launcher. Like a pod, the program waits for its ServiceAccount and its required mounts.
func (l *Local) Prepare(ctx context.Context) error {
	err := l.createIdentity(ctx)
	if err != nil {
		return err
	}
	err = l.world.Sync(ctx)
	if err != nil {
		return err
	}
	for _, id := range l.required() {
		err = l.program.awaitObject(ctx, manifest.Source{Object: id})
		if err != nil {
			return err
		}
	}
	for _, m := range l.mounts {
		m.follow()
	}
	err = l.world.Sync(ctx)
	if err != nil {
		return err
	}
	for _, m := range l.mounts {
		l.world.Omissions.Mounted(l.program.Name, m.source)
	}
	if l.Spec.ServiceAccount != "" && !l.program.HasExited() {
		l.world.RecordGrants(l.program.Name, l.account)
	}
	done := l.world.Meter.Work()
	token, err := l.world.Client.Token(ctx, l.account)
	done()
	if apierrors.IsNotFound(err) {
		return l.Prepare(ctx) // the account has just been deleted
	}
	l.world.Trace.Secrets.Add([]byte(token))
	l.program.update(func() { l.token = token })
	return err
}

func (l *Local) createIdentity(ctx context.Context) error {
	if l.account.Namespace != cluster.SystemNamespace || l.world.Mirror.Get(l.account) != nil {
		return nil
	}
	defer l.world.Meter.Work()()
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: l.account.Name}}
	_, err := l.world.Client.Core.ServiceAccounts(cluster.SystemNamespace).Create(ctx, account, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("creating the identity of %s: %w", l.program.Name, err)
	}
	return nil
}

func (l *Local) required() []object.ID {
	required := []object.ID{l.account}
	// In a pod, the service account's files are a volume that takes its ca.crt from this ConfigMap.
	rootCA := object.ConfigMaps.ID(l.account.Namespace, plan.RootCA)
	if l.Spec.InCluster && l.world.HasControllers() && slices.Contains(l.world.Plan.NamespaceDefaults(rootCA.Namespace), rootCA) {
		required = append(required, rootCA)
	}
	for _, m := range l.mounts {
		if !m.optional {
			required = append(required, m.source)
		}
	}
	return required
}

// Start implements Launcher.
func (l *Local) Start() (Running, error) {
	err := l.writeCredentials()
	if err != nil {
		return nil, err
	}
	if l.Spec.Run.Func != nil {
		return l.call(l.Spec.Run.Func), nil
	}
	command, err := l.command()
	if err != nil {
		return nil, l.world.Plan.Errorf(l.Path+".run", "%v", err)
	}
	started, err := process.Start(command)
	if isUnrunnable(err) {
		return nil, l.world.Plan.Errorf(l.Path+".run", "cannot run it: %v; does it have a #! line, and is it built for this machine?", err)
	}
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", l.program.Name, err)
	}
	return started, nil
}
