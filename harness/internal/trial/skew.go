package trial

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
)

var kubectlAgent = regexp.MustCompile(`^kubectl[^/]*/v1\.(\d+)\.`)

// noteSkew tells the user, once, of a kubectl that is too far from the server's version to be supported.
func (t *trial) noteSkew(r *proxy.Request) {
	client := kubectlAgent.FindStringSubmatch(r.HTTP.UserAgent())
	if client == nil || !t.Plan.Can(capability.Exclusive) {
		return
	}
	minor, _ := strconv.Atoi(client[1])
	server, _ := strconv.Atoi(strings.Split(t.Plan.Cluster.Kubernetes, ".")[1]) // the plan has a full version
	if max(minor-server, server-minor) > 1 {
		t.skewNoted.Do(func() {
			t.Trace.Notef("kubectl 1.%d is more than one minor version from the server's 1.%d; set TARDY_OWN_KUBECTL=1 for a matching one", minor, server)
		})
	}
}
