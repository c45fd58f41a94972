package assets

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/tardy/tardy/harness/internal/host/process"
)

var condaForge = source{name: "conda-forge", unusable: needs("micromamba"), install: installFromConda}

func installFromConda(ctx context.Context, wanted order, bin, work string, detail func(string)) error {
	micromamba, err := exec.LookPath("micromamba")
	if err != nil {
		return err
	}
	prefix := filepath.Join(work, "environment")
	packages := []string{"kubernetes-client==" + wanted.version}
	if wanted.hasServers() {
		packages = append(packages, "kubernetes-server=="+wanted.version)
	}
	err = process.Run(ctx, "micromamba", process.Spec{
		Path: micromamba, Env: os.Environ(), OnLine: detail,
		Args: append([]string{
			"create", "--yes", "--prefix", prefix, "--root-prefix", filepath.Join(work, "packages"),
			"--override-channels", "--channel", "conda-forge",
		}, packages...),
	})
	for _, binary := range wanted.binaries {
		if err == nil {
			err = copyBinary(filepath.Join(prefix, "bin", binary), filepath.Join(bin, binary))
		}
	}
	return err
}

// copyBinary copies, because a conda environment may hold only links into the package cache.
func copyBinary(from, to string) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	return writeBinary(to, file)
}

func writeBinary(path string, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err == nil {
		err = file.Sync()
	}
	closeErr := file.Close()
	return errors.Join(err, closeErr)
}
