package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/tardy/tardy/cmd/tardy/internal/screen"
	"github.com/tardy/tardy/harness"
)

// stay is one call of tardy cluster, for which the cluster stays up.
type stay struct {
	*session
	options harness.ExploreOptions
	use     harness.ClusterUse
	verbose bool
	// link, if set, is where the kubeconfig is to appear, and command what is run with it.
	link    string
	command []string
}

func (s *session) clusterCommand() *cobra.Command {
	c := &stay{session: s}
	command := &cobra.Command{
		Use:   "cluster [SCENARIO] [-- COMMAND...]",
		Short: "Keep a scenario's cluster up, for use by hand or by a suite",
		Long: `Start a cluster with a scenario's setup, pods and faults, run its steps, print a KUBECONFIG, and stay up until stopped.
With a command, run that with the KUBECONFIG instead, and exit with its status. Nothing is judged.
With no scenario and no chart it takes ` + harness.DefaultScenario + `, if that is there.`,
		Example: `  tardy cluster late-ca.yaml
  tardy cluster --chart deploy/chart --image example.com/manager=go:./cmd
  tardy cluster late-ca.yaml --no-steps -- go test ./test/e2e
  tardy cluster --image busybox=host -- bash`,
		Args: c.takeArgs,
	}
	options := &c.options.Options
	scenarioFlags(command, options)
	manifestFlags(command, &c.options)
	clusterFlags(command, options)
	runningFlags(command, options)
	flags := command.Flags()
	flags.Int64Var(&options.Seed, "seed", 1, "the seed `N`, which decides the scenario's ranges and orders")
	flags.StringVar(&options.Out, "out", harness.DefaultOut, "the `DIR` for the programs' logs and the trace")
	flags.BoolVar(&options.NoFaults, "no-faults", false, "leave the faults out")
	flags.BoolVar(&c.use.NoSteps, "no-steps", false, "leave the steps out")
	flags.StringVar(&c.link, "kubeconfig", "", "a new `FILE` that leads to the kubeconfig for as long as the cluster is up")
	flags.BoolVarP(&c.verbose, "verbose", "v", false, "print the programs' output as it comes")
	command.RunE = s.action(func(ctx context.Context, _ []string) error { return c.run(ctx) })
	s.containerFlag(command, func([]string) harness.Subject { return harness.Explored(c.options) })
	return command
}

func (c *stay) takeArgs(command *cobra.Command, args []string) (err error) {
	c.options.Paths, c.command, err = splitAtDash(command, args)
	if err == nil && len(c.command) > 0 {
		_, err = exec.LookPath(c.command[0])
	}
	if err == nil && c.use.NoSteps && len(c.options.Apply) > 0 {
		err = errors.New("--apply adds a step, and --no-steps leaves them out; use -f")
	}
	if err != nil || c.link == "" {
		return err
	}
	_, err = os.Stat(c.link)
	if !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("--kubeconfig: %s is there already, and would be replaced; give a new path", c.link)
	}
	_, err = os.Stat(filepath.Dir(c.link))
	if err != nil {
		return fmt.Errorf("--kubeconfig: %w", err)
	}
	return nil
}

func (c *stay) run(ctx context.Context) error {
	display := screen.New(c.stdout, c.stderr)
	defer display.Close()
	c.options.OnProgress, c.options.OnWarning, c.use.OnMoment = display.Progress, c.warn, display.Moment
	if c.verbose {
		c.options.OnOutput = display.Output
	}
	up := make(chan string, 1)
	c.use.OnUp = func(kubeconfig, folder string) {
		display.Up(folder)
		up <- kubeconfig
	}
	// The use ends with the cluster, and the cluster after the use, so that an interrupted suite can still clean up.
	using, stopUsing := context.WithCancel(ctx)
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	ended := make(chan error, 1)
	go func() {
		defer stopUsing()
		ended <- harness.Cluster(running, c.options, c.use)
	}()
	var err error
	select {
	case kubeconfig := <-up:
		err = c.offer(using, display, kubeconfig)
	case <-using.Done():
	}
	stop()
	return errors.Join(err, <-ended)
}

// offer prints the kubeconfig or runs the user's command with it, and returns when the cluster is no longer needed.
func (c *stay) offer(ctx context.Context, display *screen.Screen, kubeconfig string) error {
	if c.link != "" {
		_, err := os.Stat(c.link)
		if errors.Is(err, fs.ErrNotExist) {
			_ = os.Remove(c.link) // one that was killed may have left a link that leads nowhere
		}
		err = os.Symlink(kubeconfig, c.link)
		if err != nil {
			return fmt.Errorf("--kubeconfig: %w", err)
		}
		defer os.Remove(c.link)
	}
	if len(c.command) == 0 {
		display.Kubeconfig(kubeconfig)
		<-ctx.Done()
		c.stopIsEnd = true
		return nil
	}
	command := exec.CommandContext(ctx, c.command[0], c.command[1:]...)
	command.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig)
	command.Stdin, command.Stdout, command.Stderr = c.stdin, c.stdout, c.stderr
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.WaitDelay = 10 * time.Second
	err := command.Run()
	if command.ProcessState == nil {
		return err
	}
	status, _ := command.ProcessState.Sys().(syscall.WaitStatus)
	c.status = status.ExitStatus()
	if status.Signaled() {
		c.status = 128 + int(status.Signal())
	}
	return nil
}
