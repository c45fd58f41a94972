package volume_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/tardy/tardy/harness/internal/host/volume"
)

func TestModesDoNotDependOnTheUmask(t *testing.T) {
	g, folder := NewWithT(t), t.TempDir()
	defer syscall.Umask(syscall.Umask(0o077))
	g.Expect(volume.Write(folder, volume.Files{"bin/tool": {Mode: 0o775}, "key": {Mode: 0o400}})).To(Succeed())
	for path, want := range map[string]fs.FileMode{"bin/tool": 0o775, "key": 0o400, "bin": fs.ModeDir | 0o755, "..data": fs.ModeDir | 0o755} {
		g.Expect(os.Stat(filepath.Join(folder, path))).To(HaveField("Mode()", want), path)
	}
}
