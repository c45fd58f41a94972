package preflight_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/plan/preflight"
)

func TestKindRefusesAnArchiveThatItsKubeletWouldNotRun(t *testing.T) {
	const body = "cluster: {type: kind}\nimages: {'*app': %s}\nsetup: [{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: default}, spec: {containers: [{name: c, image: %s}]}}]"
	digest := "@sha256:" + strings.Repeat("a", 64)
	for _, c := range []struct{ mapped, image, want string }{
		{"app.tar", "'app:1'", ""},
		{"app.tar", "'app:latest', imagePullPolicy: IfNotPresent", ""},
		{"pull", "'app:1', imagePullPolicy: Always", ""},
		{"app.tar", "'app:1', imagePullPolicy: Always", "imagePullPolicy is Always"},
		{"app.tar", "'app:latest'", "the tag latest"},
		{"app.tar", "'example.com:5000/app'", "the tag latest"},
		{"app.tar", "'app:1" + digest + "', imagePullPolicy: Never", "names a digest"},
	} {
		_, err := preflight.Prepare(plantest.Draw(t, fmt.Sprintf(body, c.mapped, c.image), map[string]string{"app.tar": ""}))
		if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s as %s gives %v; want %q", c.image, c.mapped, err, c.want)
		}
	}
}
