// Package provider is a cluster provider for sigs.k8s.io/e2e-framework, in whose features faults can be started and ended.
//
// A provider runs one trial of a scenario. The tests are that trial's last gate, named "test": the client that they
// get from their envconf.Config goes through the proxy, so it sees the faults as the scenario's operators do.
// The variables that the package spec reads apply here too, and TARDY_SEED gives the seed.
package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/e2e-framework/klient"
	"sigs.k8s.io/e2e-framework/support"

	"github.com/tardy/tardy/harness"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/host/scratch"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/internal/run/load"
	"github.com/tardy/tardy/harness/internal/suite"
	"github.com/tardy/tardy/harness/scenario"
)

// Provider implements support.E2EClusterProvider.
type Provider struct {
	scenario   scenario.Scenario
	kindConfig string
	version    string

	queue  *run.Queue
	folder *scratch.Folder
	config *rest.Config
	faults faults
	// stepLimit is set before the tests begin.
	stepLimit time.Duration
	// finish ends the tests' gate, and abort the whole trial. The outcome is set when over is closed.
	finish, abort func()
	over          chan struct{}
	trial         harness.Trial
	err           error
}

var _ support.E2EClusterProviderWithImageLoader = (*Provider)(nil)

const (
	gateName = "test"
	// patience is how long the tests may take. It is so long that their own timeout always comes first.
	patience = 24 * time.Hour
)

// New returns a provider of the scenario's cluster, which is the embedded one unless it says otherwise.
// The scenario may be empty. Those of its faults that have a name are for StartFault and EndFault.
func New(s scenario.Scenario) *Provider { return &Provider{scenario: s} }

// WithName names the trial, unless the scenario has a name. A kind cluster always gets a new name of its own.
func (p *Provider) WithName(name string) support.E2EClusterProvider {
	p.scenario.Name = cmp.Or(p.scenario.Name, name)
	return p
}

// WithVersion sets the Kubernetes version.
func (p *Provider) WithVersion(version string) support.E2EClusterProvider {
	p.version = version
	return p
}

// WithPath does nothing, since no provider's command is run.
func (p *Provider) WithPath(string) support.E2EClusterProvider { return p }

// WithOpts applies the options.
func (p *Provider) WithOpts(options ...support.ClusterOpts) support.E2EClusterProvider {
	for _, option := range options {
		option(p)
	}
	return p
}

// SetDefaults does nothing, since a scenario has its own.
func (p *Provider) SetDefaults() support.E2EClusterProvider { return p }

// CreateWithConfig is Create on kind, with a kind config.
func (p *Provider) CreateWithConfig(ctx context.Context, path string) (string, error) {
	p.kindConfig = path
	p.scenario.Cluster.Type = scenario.KindCluster
	return p.Create(ctx)
}

// Create starts the cluster and the trial, and returns the tests' kubeconfig once the scenario's own steps are done.
func (p *Provider) Create(ctx context.Context, _ ...string) (kubeconfig string, err error) {
	if p.folder != nil {
		return "", errors.New("the provider has a cluster already; make another provider")
	}
	p.folder, err = scratch.New()
	if err != nil {
		return "", err
	}
	p.queue = suite.NewQueue()
	p.over = make(chan struct{})
	err = p.start(ctx)
	if err != nil {
		return "", errors.Join(err, p.Destroy(ctx))
	}
	return p.GenerateKubeconfig()
}

func (p *Provider) start(ctx context.Context) error {
	running, abort := context.WithCancel(context.WithoutCancel(ctx))
	finished, finish := context.WithCancel(running)
	configs := make(chan *rest.Config, 1)
	s := p.scenario
	s.Name = cmp.Or(s.Name, gateName)
	s.Timeout = patience
	s.Faults = p.faults.takeOver(s.Faults, p.folder.Path)
	s.Steps = append(slices.Clone(s.Steps), scenario.Step{Name: gateName, Timeout: patience, Program: scenario.Program{Run: scenario.Command{
		Func: func(_ context.Context, config *rest.Config) error {
			configs <- config
			<-finished.Done()
			return nil
		},
	}}})
	p.finish = finish
	p.abort = abort
	go func() {
		defer close(p.over)
		p.trial, p.err = p.run(running, &s)
	}()
	select {
	case p.config = <-configs:
		return nil
	case <-p.over:
		return cmp.Or(p.err, fmt.Errorf("the trial ended before the tests began:\n%s", suite.Describe(p.trial)))
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (p *Provider) run(ctx context.Context, s *scenario.Scenario) (harness.Trial, error) {
	settings, settingsErr := suite.FromEnvironment()
	settings.KindConfig = p.kindConfig
	settings.Kubernetes = cmp.Or(p.version, settings.Kubernetes)
	settings.Interactive = true
	loaded, loadErr := load.One(s, settings.Options)
	seed, err := suite.Seed()
	err = errors.Join(settingsErr, loadErr, err)
	if err != nil {
		return harness.Trial{}, err
	}
	p.stepLimit = loaded.Sample.Scale(stepLimit)
	t, err := settings.Run(ctx, p.queue, loaded, seed, p.faults.observe)
	t.Again = fmt.Sprintf("TARDY_SEED=%d go test", seed)
	return t, err
}

// GenerateKubeconfig writes the tests' kubeconfig, and returns its path.
func (p *Provider) GenerateKubeconfig(...string) (string, error) {
	if p.config == nil {
		return "", errors.New("the cluster has not been created")
	}
	content, err := cluster.Kubeconfig{Address: strings.TrimPrefix(p.config.Host, "https://"), CA: p.config.CAData, Token: p.config.BearerToken}.YAML()
	if err == nil {
		err = os.WriteFile(p.GetKubeconfig(), content, 0o600)
	}
	if err != nil {
		return "", fmt.Errorf("writing the tests' kubeconfig: %w", err)
	}
	return p.GetKubeconfig(), nil
}

// GetKubeconfig returns the path of the tests' kubeconfig.
func (p *Provider) GetKubeconfig() string {
	if p.folder == nil {
		return ""
	}
	return filepath.Join(p.folder.Path, "kubeconfig")
}

// GetKubectlContext returns the one context in that kubeconfig.
func (p *Provider) GetKubectlContext() string { return cluster.ContextName }

// KubernetesRestConfig returns the tests' access.
func (p *Provider) KubernetesRestConfig() *rest.Config { return p.config }

// WaitForControlPlane has nothing to wait for after Create, and only checks that the client gets through.
func (p *Provider) WaitForControlPlane(ctx context.Context, client klient.Client) error {
	return client.Resources().Get(ctx, cluster.SystemNamespace, "", &corev1.Namespace{})
}

func (p *Provider) nodes() (cluster.Nodes, error) {
	if p.queue == nil || p.queue.Cluster() == nil || p.queue.Cluster().Access().Nodes == nil {
		return nil, errors.New("only a kind cluster has nodes that run images")
	}
	return p.queue.Cluster().Access().Nodes, nil
}

// LoadImage loads a local image into kind's nodes.
func (p *Provider) LoadImage(ctx context.Context, image string, _ ...string) error {
	nodes, err := p.nodes()
	if err != nil {
		return err
	}
	return nodes.LoadImage(ctx, image)
}

// LoadImageArchive loads a .tar archive into kind's nodes.
func (p *Provider) LoadImageArchive(ctx context.Context, path string, _ ...string) error {
	return p.LoadImage(ctx, path)
}

// ExportLogs saves the logs of kind's nodes, and once the trial has been judged its own files.
func (p *Provider) ExportLogs(_ context.Context, dir string) (err error) {
	nodes, none := p.nodes()
	if none == nil {
		err = nodes.CollectLogs(dir)
	}
	select {
	case <-p.over:
		if p.trial.Dir != "" {
			err = errors.Join(err, os.CopyFS(filepath.Join(dir, filepath.Base(p.trial.Dir)), os.DirFS(p.trial.Dir)))
		}
	default:
	}
	return err
}

// Destroy ends the trial, without a verdict unless Judge has given one, and stops the cluster.
func (p *Provider) Destroy(context.Context) error {
	if p.folder == nil {
		return nil
	}
	p.abort()
	<-p.over
	defer func() {
		p.folder = nil
		p.config = nil
	}()
	stopErr := p.queue.Stop()
	removeErr := p.folder.Remove()
	return errors.Join(stopErr, removeErr)
}
