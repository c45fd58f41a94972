package cluster_test

import (
	"net/http"
	"net/url"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/tardy/tardy/harness/internal/cluster"
)

func TestAWrittenKubeconfigKeepsTheProxyAndTheIdentity(t *testing.T) {
	g := NewWithT(t)
	rewritten := func(config *rest.Config) *rest.Config {
		client, err := cluster.NewClient(config)
		g.Expect(err).NotTo(HaveOccurred())
		path := filepath.Join(t.TempDir(), "kubeconfig")
		g.Expect(client.WriteKubeconfig(path)).To(Succeed())
		read, err := clientcmd.BuildConfigFromFlags("", path)
		g.Expect(err).NotTo(HaveOccurred())
		return read
	}
	const server = "https://127.0.0.1:6443"
	proxy := &url.URL{Scheme: "socks5", Host: "127.0.0.1:1080"}
	tester := rest.ImpersonationConfig{UserName: "tester", UID: "7", Groups: []string{"testers"}, Extra: map[string][]string{"team": {"db"}}}

	read := rewritten(&rest.Config{Host: server, BearerToken: "t", Proxy: http.ProxyURL(proxy), Impersonate: tester})
	g.Expect(read.Impersonate).To(Equal(tester))
	g.Expect(read.Proxy(&http.Request{})).To(Equal(proxy))

	read = rewritten(&rest.Config{Host: server, BearerToken: "t"})
	g.Expect(read.Impersonate).To(BeZero())
	g.Expect(read.Proxy).To(BeNil())
}
