package kubelet

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/tardy/tardy/harness/internal/host/container"
	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
)

// probe carries a probe out once.
func (r *running) probe(ctx context.Context, probe *corev1.Probe) error {
	w := r.worker.world
	ctx, cancel := w.Meter.Limit(ctx, w.Plan.Scale(seconds(probe.TimeoutSeconds)))
	defer cancel()
	switch {
	case probe.Exec != nil:
		return r.exec(ctx, writtenVariables(r.spec).expandAll(probe.Exec.Command))
	case probe.HTTPGet != nil:
		return r.get(ctx, probe.HTTPGet, http.StatusBadRequest)
	case probe.GRPC != nil:
		return r.checkHealth(ctx, probe.GRPC)
	}
	connection, err := r.dial(ctx, probe.TCPSocket.Port)
	if err != nil {
		return err
	}
	return connection.Close()
}

func (r *running) runHook(ctx context.Context, hook *corev1.LifecycleHandler) error {
	switch {
	case hook.Exec != nil:
		return r.exec(ctx, hook.Exec.Command)
	case hook.HTTPGet != nil:
		return r.get(ctx, hook.HTTPGet, math.MaxInt) // a hook only has to be delivered
	case hook.Sleep != nil:
		return r.worker.world.Sleep(ctx, time.Duration(hook.Sleep.Seconds)*time.Second)
	}
	return nil
}

func (r *running) exec(ctx context.Context, command []string) error {
	var output process.Tail
	exit, err := r.Exec(ctx, r.onMachine(command), output.Add)
	_, isUnrunnable := errors.AsType[*container.UnrunnableError](err)
	if isUnrunnable && !r.stopping.Load() && !r.worker.Forgives {
		r.worker.world.Abort(r.errorf("cannot run the command of its probe or hook: %v", err))
	}
	if err != nil || exit.Code == 0 {
		return err
	}
	return errors.New(cmp.Or(strings.Join(output.Lines(), "\n"), command[0]+" "+exit.String()))
}

// onMachine has a local build take the place of the container's own executable in a probe or a hook too.
func (r *running) onMachine(command []string) []string {
	p := r.worker.world.Plan
	build, err := images.Build(p, images.InContainer(p, r.spec.Image, r.spec.Command))
	if err != nil || len(build) == 0 {
		return command
	}
	return images.HandlerCommand(build, r.spec.Command, command, r.worker.machine.has)
}

func (r *running) dial(ctx context.Context, port intstr.IntOrString) (net.Conn, error) {
	number := manifest.PortOf(port, r.spec)
	if number == 0 {
		return nil, fmt.Errorf("the container has no port named %q", port.String())
	}
	return r.worker.network.Dial(ctx, netip.AddrPortFrom(r.worker.sandbox.Address, number))
}

// get fails for a status from failsFrom on.
func (r *running) get(ctx context.Context, action *corev1.HTTPGetAction, failsFrom int) error {
	host := netip.AddrPortFrom(r.worker.sandbox.Address, manifest.PortOf(action.Port, r.spec))
	address := fmt.Sprintf("%s://%s/%s", strings.ToLower(string(action.Scheme)), host, strings.TrimPrefix(action.Path, "/"))
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	request.Header.Set("User-Agent", "kube-probe/"+r.worker.world.Plan.Cluster.Kubernetes)
	for _, header := range action.HTTPHeaders {
		request.Header.Set(header.Name, header.Value)
	}
	request.Host = request.Header.Get("Host")
	transport := &http.Transport{
		DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, // as the kubelet does
		DialContext: func(ctx context.Context, _, to string) (net.Conn, error) {
			if to == host.String() {
				return r.dial(ctx, action.Port)
			}
			_, redirectedTo, _ := net.SplitHostPort(to) // the transport has joined them
			return r.dial(ctx, intstr.Parse(redirectedTo))
		},
	}
	response, err := (&http.Client{Transport: transport, CheckRedirect: followOnSameHost}).Do(request)
	if err != nil {
		return fmt.Errorf("GET %s: %w", address, cmp.Or(errors.Unwrap(err), err))
	}
	defer response.Body.Close()
	if response.StatusCode >= failsFrom {
		return fmt.Errorf("HTTP probe failed with statuscode: %d", response.StatusCode)
	}
	return nil
}

// followOnSameHost is the kubelet's rule for redirects. One to another host counts as the answer.
func followOnSameHost(next *http.Request, earlier []*http.Request) error {
	const most = 10
	switch {
	case next.URL.Hostname() != earlier[0].URL.Hostname():
		return http.ErrUseLastResponse
	case len(earlier) >= most:
		return fmt.Errorf("stopped after %d redirects", most)
	}
	return nil
}

func (r *running) checkHealth(ctx context.Context, action *corev1.GRPCAction) error {
	dial := func(ctx context.Context, _ string) (net.Conn, error) {
		return r.dial(ctx, intstr.FromInt32(action.Port))
	}
	client, err := grpc.NewClient("passthrough:///pod", grpc.WithContextDialer(dial), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer client.Close()
	reply, err := healthv1.NewHealthClient(client).Check(ctx, &healthv1.HealthCheckRequest{Service: ptr.Deref(action.Service, "")})
	if err == nil && reply.GetStatus() != healthv1.HealthCheckResponse_SERVING {
		return fmt.Errorf("service unhealthy (responded with %q)", reply.GetStatus())
	}
	return err
}
