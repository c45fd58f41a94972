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
	"github.com/tardy/tardy/harness/internal/host/container"
	"github.com/tardy/tardy/harness/internal/host/port"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/projection"
	"github.com/tardy/tardy/harness/internal/trial/world"
	"github.com/tardy/tardy/harness/scenario"
)

// local launches an operator or a gate on this machine. It gives it what a pod would: a home, an identity and volumes.
type local struct {
	// path is the program's place in the plan.
	path    string
	spec    scenario.Program
	program *Program
	world   *world.World
	output  *output
	home    string
	account object.ID
	// volumes has the service account's files and the mounts.
	volumes      *projection.Set
	accountFiles *projection.Volume
	mounts       []*projection.Volume
	// inCluster holds the folders that the program has where a pod would.
	inCluster []container.Mount
	// nowhere is a port that refuses connections.
	nowhere *port.Port
	// These are guarded by the program's mutex.
	token  string
	broken *Breakage
}

// AddLocal returns the program at a path of the plan, which has not started. The caller runs it.
func (r *Registry) AddLocal(name string, role plan.Role, path string, spec scenario.Program) (*Program, error) {
	return r.add(name, role, object.ID{}, func(p *Program) (launcher, *proxy.Listener, error) {
		l, err := newLocal(p, path, spec)
		if err != nil {
			return nil, nil, err
		}
		_, certificate := r.world.Cluster.Certificates()
		listener, err := proxy.Listen(proxy.Loopback, r.world.Client.Config, certificate)
		if err != nil {
			l.close()
		}
		return l, listener, err
	})
}

func newLocal(p *Program, path string, spec scenario.Program) (l *local, err error) {
	folder := filepath.Join(p.registry.options.Scratch, "programs", p.Name)
	mounts := filepath.Join(folder, "mounts")
	l = &local{
		path: path, spec: plan.Fill(spec, func(string) string { return mounts }), program: p, world: p.world,
		home: filepath.Join(folder, "home"), account: object.ServiceAccounts.ID(cluster.SystemNamespace, p.Name),
	}
	if l.spec.ServiceAccount != "" {
		l.account = object.ServiceAccounts.In(l.spec.ServiceAccount)
	}
	l.describeVolumes(filepath.Join(folder, "serviceaccount"), mounts)
	l.volumes = projection.New(l.world.Context(), l.world, projection.Owner{Program: p.Name, Account: l.account}, nil)
	l.world.Mirror.Listen(nil, l.volumes.Refresh)
	l.output = p.placeIn("", l.volumes).output
	for _, needed := range []string{filepath.Dir(l.kubeconfig()), mounts, l.temporary()} {
		err := os.MkdirAll(needed, 0o700)
		if err != nil {
			return nil, fmt.Errorf("making the folders of %s: %w", p.Name, err)
		}
	}
	l.nowhere, err = port.Reserve()
	return l, err
}

// accountFolder is where rest.InClusterConfig and its like look.
const accountFolder = "/var/run/secrets/kubernetes.io/serviceaccount"

var tokenFile = &corev1.ServiceAccountTokenProjection{Path: corev1.ServiceAccountTokenKey}

// describeVolumes says in a pod's terms what the program has.
func (l *local) describeVolumes(accountFiles, mounts string) {
	l.accountFiles = &projection.Volume{
		Name: accountFolder, Folder: accountFiles,
		Projected: corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{{ServiceAccountToken: tokenFile}}},
		// The CA is not taken from kube-root-ca.crt, since on an existing cluster that has not signed the proxy's certificate.
		Extra: func() map[string][]byte {
			return map[string][]byte{"ca.crt": l.world.Roots(), "namespace": []byte(l.account.Namespace)}
		},
	}
	if l.spec.InCluster {
		l.inCluster = []container.Mount{{Source: accountFiles, Target: accountFolder}}
	}
	for _, mount := range l.spec.Mounts {
		id := object.Secrets.In(mount.Secret + mount.ConfigMap)
		source := corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: id.Name, Optional: &mount.Optional}}
		if mount.ConfigMap != "" {
			source = corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{Optional: &mount.Optional}}
			source.ConfigMap.Name = id.Name
		}
		folder := filepath.Join(mounts, mount.At)
		l.mounts = append(l.mounts, &projection.Volume{
			Name: folder, Namespace: id.Namespace, Folder: folder, Projected: projection.Of(corev1.Volume{VolumeSource: source}), Readers: []string{l.program.Name},
		})
		if filepath.IsAbs(mount.At) {
			l.inCluster = append(l.inCluster, container.Mount{Source: folder, Target: filepath.Clean(mount.At)})
		}
	}
}

// temporary is the trial's own TMPDIR. It is short, since programs put sockets there.
func (l *local) temporary() string { return filepath.Join(l.program.registry.options.Scratch, "tmp") }

func (l *local) close() { l.nowhere.Release() }

// prepare waits, as a pod does, for the program's ServiceAccount and its required mounts.
func (l *local) prepare(ctx context.Context) error {
	err := l.createIdentity(ctx)
	if err == nil {
		err = l.world.Sync(ctx)
	}
	if err != nil {
		return err
	}
	for _, source := range l.required() {
		err = l.program.AwaitObject(ctx, source)
		if err != nil {
			return err
		}
	}
	for _, v := range l.mounts {
		isThere, err := l.volumes.Add(v)
		if err != nil {
			return err
		} else if !isThere {
			return l.prepare(ctx) // its source has just been deleted
		}
		required, optional := v.Sources()
		l.world.Omissions.Mounted(l.program.Name, append(required, optional...)[0].Object)
	}
	if l.spec.ServiceAccount != "" && !l.program.HasExited() {
		l.world.RecordGrants(l.program.Name, l.account)
	}
	token, err := l.volumes.Mint(ctx, l.accountFiles, tokenFile, "")
	if apierrors.IsNotFound(err) {
		return l.prepare(ctx) // the account has just been deleted
	} else if err != nil {
		return err
	}
	l.program.update(func() { l.token = token })
	_, err = l.volumes.Add(l.accountFiles)
	return err
}

func (l *local) createIdentity(ctx context.Context) error {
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

func (l *local) required() []manifest.Source {
	required := []manifest.Source{{Object: l.account}}
	// In a pod, the service account's files are a volume that takes its ca.crt from this ConfigMap.
	rootCA := object.ConfigMaps.ID(l.account.Namespace, plan.RootCA)
	if l.spec.InCluster && l.world.HasControllers() && slices.Contains(l.world.Plan.NamespaceDefaults(rootCA.Namespace), rootCA) {
		required = append(required, manifest.Source{Object: rootCA})
	}
	for _, v := range l.mounts {
		sources, _ := v.Sources()
		required = append(required, sources...)
	}
	return required
}

func (l *local) start() (Running, error) {
	err := l.writeKubeconfig()
	if err != nil {
		return nil, fmt.Errorf("writing the kubeconfig of %s: %w", l.program.Name, err)
	}
	if l.spec.Run.Func != nil {
		return l.call(l.spec.Run.Func), nil
	}
	command, err := l.command()
	if err != nil {
		return nil, l.world.Plan.Errorf(l.path+".run", "%v", err)
	}
	started, isUnrunnable, err := l.startProcess(command)
	if isUnrunnable {
		return nil, l.world.Plan.Errorf(l.path+".run", "cannot run it: %v; does it have a #! line, and is it built for this machine?", err)
	}
	if err != nil {
		return nil, fmt.Errorf("starting %s: %w", l.program.Name, err)
	}
	return started, nil
}
