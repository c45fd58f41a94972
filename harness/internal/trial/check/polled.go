package check

import (
	"fmt"
	"os"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/host/pki"
	"github.com/tardy/tardy/harness/scenario"
)

func (s *Set) fileCheck(spec scenario.Check) func() string {
	path := s.World.Plan.Path(spec.File)
	name := strings.Replace(spec.File, s.World.Work, "${work}", 1)
	return func() string {
		_, err := os.Stat(path)
		switch {
		case err == nil && spec.Absent:
			return "the file " + name + " exists"
		case err != nil && !spec.Absent:
			return "the file " + name + " does not exist"
		}
		return ""
	}
}

func (s *Set) tlsCheck(spec scenario.Check) func() string {
	service := object.Services.In(spec.TLS)
	secret := object.Secrets.In(spec.Secret)
	return func() string {
		served, err := s.Router.Certificate(s.World.Context(), service)
		want := pki.Leaf(object.Files(s.World.Mirror.Get(secret))["tls.crt"])
		switch {
		case want == nil:
			return fmt.Sprintf("%s holds no certificate in tls.crt", secret)
		case err != nil:
			return fmt.Sprintf("%s does not answer TLS", service)
		case !served.Equal(want):
			return fmt.Sprintf("%s serves the certificate with serial %.8s, want %.8s from %s", service, served.SerialNumber.Text(16), want.SerialNumber.Text(16), secret)
		}
		return ""
	}
}
