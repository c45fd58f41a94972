package kubelet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/trial/route"
)

// A pod's main container reaches the API server at the usual port, and so do its init containers, which run alone.
// Each of the others has a port of its own.
const (
	usualAPIPort  = 443
	otherAPIPorts = 6443
)

// maxHostname is the length of a label in DNS.
const maxHostname = 63

func (w *worker) hostname() string {
	name := cmp.Or(w.pod.Spec.Hostname, w.pod.Name)
	return strings.TrimRight(name[:min(len(name), maxHostname)], "-.")
}

func (w *worker) writeNetworkFiles() error {
	names := w.hostname()
	if w.pod.Spec.Subdomain != "" {
		names = fmt.Sprintf("%s.%s.%s.svc.%s %[1]s", names, w.pod.Spec.Subdomain, w.id.Namespace, route.Domain)
	}
	hosts := fmt.Sprintf("127.0.0.1 localhost\n::1 localhost\n%s %s\n", w.sandbox.Address, names)
	for _, alias := range w.pod.Spec.HostAliases {
		hosts += alias.IP + " " + strings.Join(alias.Hostnames, " ") + "\n"
	}
	problems := []error{os.Mkdir(filepath.Join(w.folder, "shm"), 0o755)}
	for name, content := range map[string]string{
		"hosts": hosts, "hostname": w.hostname() + "\n", "nsswitch.conf": "hosts: files dns\n",
		"resolv.conf": resolverFile(w.pod),
	} {
		problems = append(problems, os.WriteFile(filepath.Join(w.folder, name), []byte(content), 0o644))
	}
	err := errors.Join(problems...)
	if err != nil {
		return fmt.Errorf("writing the files of %s: %w", w.id, err)
	}
	return nil
}

// resolverFile returns the pod's /etc/resolv.conf: the cluster's settings, unless it wants none, and then its own.
func resolverFile(pod *corev1.Pod) string {
	var servers, searches, options []string
	if pod.Spec.DNSPolicy != corev1.DNSNone {
		servers = []string{route.NameServer.Addr().String()}
		searches = []string{pod.Namespace + ".svc." + route.Domain, "svc." + route.Domain, route.Domain}
		options = []string{"ndots:5"}
	}
	own := cmp.Or(pod.Spec.DNSConfig, &corev1.PodDNSConfig{})
	for _, option := range own.Options {
		options = slices.DeleteFunc(options, func(other string) bool { return strings.HasPrefix(other, option.Name+":") })
		options = append(options, strings.TrimSuffix(option.Name+":"+ptr.Deref(option.Value, ""), ":"))
	}
	var file strings.Builder
	line := func(key string, words ...string) {
		if len(words) > 0 {
			fmt.Fprintln(&file, key, strings.Join(words, " "))
		}
	}
	line("search", append(searches, own.Searches...)...)
	for _, server := range append(servers, own.Nameservers...) {
		line("nameserver", server)
	}
	line("options", options...)
	return file.String()
}

// listenForAPI takes the pods' connections to the API server's Service at a port, and at the usual one.
func (k *Kubelet) listenForAPI(own uint16) error {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	ctx := k.world.Context()
	for _, number := range []uint16{usualAPIPort, own} {
		if k.apiPorts[number] {
			continue
		}
		k.apiPorts[number] = true
		listener, err := k.network.Listen(ctx, netip.AddrPortFrom(netip.MustParseAddr(cluster.ServiceIP), number))
		if err != nil {
			return fmt.Errorf("listening for the pods' requests: %w", err)
		}
		route.StartRelay(k.world, listener, "a pod's connection", func(from netip.Addr) (net.Conn, error) { return k.connectToAPI(ctx, from, number) })
	}
	return nil
}

// connectToAPI connects to the pods' listener for the container that is calling.
func (k *Kubelet) connectToAPI(ctx context.Context, from netip.Addr, number uint16) (net.Conn, error) {
	k.mutex.Lock()
	w := k.byAddress[from]
	k.mutex.Unlock()
	if w == nil {
		return nil, fmt.Errorf("no pod has the address %s", from)
	}
	caller := w.main
	w.mutex.Lock()
	// A sidecar that uses the usual port, and not its own, may be all that runs.
	for _, m := range w.members {
		if m.program != nil && m.isUp && (m.apiPort == number || !caller.isUp) {
			caller = m
		}
	}
	w.mutex.Unlock()
	return w.observed.Connect(ctx, caller.program)
}
