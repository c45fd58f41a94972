package kind

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	imagev1 "github.com/google/go-containerregistry/pkg/v1"
	"sigs.k8s.io/kind/pkg/cluster/nodeutils"
)

// LoadImage implements cluster.Nodes.
func (c *Cluster) LoadImage(ctx context.Context, image string) error {
	c.loading.Lock()
	defer c.loading.Unlock()
	archive := image
	if !strings.HasSuffix(image, ".tar") {
		if c.given[image] != "" {
			return nil
		}
		archive = filepath.Join(c.folder.Path, "image.tar")
		defer os.Remove(archive)
		err := c.engine.save(ctx, image, "linux/"+runtime.GOARCH, archive)
		if err != nil {
			return err
		}
	}
	digest, err := digestOf(archive)
	if err != nil || c.given[image] == digest {
		return err
	}
	for name := range c.provided {
		c.provided[name] = "" // the archive may take that name
	}
	err = c.load(image, archive)
	if err == nil {
		c.given[image] = digest
	}
	return err
}

func (c *Cluster) load(name, path string) error {
	for _, node := range c.nodes {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		err = withOutput(nodeutils.LoadImageArchive(node, file))
		_ = file.Close() // it was only read
		if err != nil {
			return fmt.Errorf("loading %s into %s: %w", name, node, err)
		}
	}
	return nil
}

func digestOf(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	digest, _, err := imagev1.SHA256(file)
	if err != nil {
		return "", fmt.Errorf("reading %s: %w", path, err)
	}
	return digest.String(), nil
}
