package program

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/host/port"
	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/world"
	"github.com/tardy/tardy/harness/scenario"
)

// Options are the same for all programs of a trial.
type Options struct {
	// LogDir is the trial's folder, and ScratchDir the private one for credentials and mounts.
	LogDir, ScratchDir string
	OnLine             func(program, line string)
}

// sandbox is what an operator or a gate has in place of a pod: a home, an identity and mounts.
type sandbox struct {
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

func (s *sandbox) close() { s.nowhere.Release() }

// New returns an operator or a gate that has not started. The path is its place in the plan.
func New(w *world.World, name, path string, spec scenario.Program, options Options) (p *Program, err error) {
	folder := filepath.Join(options.ScratchDir, "programs", name)
	mounts := filepath.Join(folder, "mounts")
	spec = plan.Fill(spec, func(string) string { return mounts })
	box := &sandbox{home: filepath.Join(folder, "home"), account: object.ServiceAccounts.ID(cluster.SystemNamespace, name)}
	if spec.ServiceAccount != "" {
		box.account = object.ServiceAccounts.In(spec.ServiceAccount)
	}
	p = &Program{Name: name, world: w, sandbox: box}
	if spec.InCluster {
		box.remap = &process.Remap{Root: filepath.Join(folder, "root"), Folders: map[string]string{accountFolder: box.accountFiles()}}
	}
	for _, written := range spec.Mounts {
		m := newMount(p, written, mounts)
		if box.mounts = append(box.mounts, m); filepath.IsAbs(written.At) {
			box.remap.Folders[filepath.Clean(written.At)] = m.folder
		}
	}
	p.prepare = p.prepareSandbox
	p.start = func() (Running, error) {
		if err := errors.Join(p.writeKubeconfig(), p.writeAccountFiles()); err != nil {
			return nil, err
		}
		if spec.Run.Func != nil {
			return p.call(spec.Run.Func), nil
		}
		command, err := p.command(spec)
		if err != nil {
			return nil, w.Plan.Errorf(path+".run", "%v", err)
		}
		started, err := process.Start(command)
		if isUnrunnable(err) {
			return nil, w.Plan.Errorf(path+".run", "cannot run it: %v; does it have a #! line, and is it built for this machine?", err)
		}
		return started, err
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(box.kubeconfig()), 0o700), os.MkdirAll(mounts, 0o700)); err != nil {
		return nil, err
	}
	if box.nowhere, err = port.Reserve(); err != nil {
		return nil, err
	}
	_, certificate := w.Cluster.Certificates()
	if p.Listener, err = proxy.Listen(proxy.Loopback, w.Client.Config, certificate); err != nil {
		box.close()
		return nil, err
	}
	if p.output, err = newOutput(w, name, options); err != nil {
		_ = p.Close()
		return nil, err
	}
	return p, nil
}

// prepareSandbox waits, as a pod would, for the ServiceAccount and the required mounts.
func (p *Program) prepareSandbox(ctx context.Context) error {
	box, w := p.sandbox, p.world
	if box.account.Namespace == cluster.SystemNamespace && w.Mirror.Get(box.account) == nil {
		account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: box.account.Name}}
		if _, err := w.Client.Core.ServiceAccounts(cluster.SystemNamespace).Create(ctx, account, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("creating the identity of %s: %w", p.Name, err)
		}
	}
	if err := w.Sync(ctx); err != nil {
		return err
	}
	required := []object.ID{box.account}
	for _, m := range box.mounts {
		if !m.optional {
			required = append(required, m.source)
		}
	}
	for _, id := range required {
		if err := p.awaitObject(ctx, id); err != nil {
			return err
		}
	}
	for _, m := range box.mounts {
		m.follow()
	}
	if err := w.Sync(ctx); err != nil {
		return err
	}
	token, err := w.Client.Token(ctx, box.account)
	if apierrors.IsNotFound(err) {
		return p.prepareSandbox(ctx)
	}
	w.Trace.Secrets.Add([]byte(token))
	p.update(func() { box.token = token })
	return err
}

func (p *Program) awaitObject(ctx context.Context, id object.ID) error {
	exists := func() bool { return p.world.Mirror.Get(id) != nil }
	if exists() {
		return nil
	}
	effect := "cannot start without " + id.String()
	p.update(func() { p.blocked = effect })
	p.world.Record(trace.Event{Type: trace.Blocked, Program: p.Name, Object: id, Message: effect})
	defer p.world.Needs.Add(world.Need{Program: p.Name, Object: id, Effect: effect})()
	return p.world.Mirror.Await(ctx, exists)
}
