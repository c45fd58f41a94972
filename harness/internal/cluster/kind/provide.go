package kind

import (
	"context"
	"fmt"

	"github.com/tardy/tardy/harness/internal/host/image"
)

// Provide implements cluster.Nodes. Each image is loaded once under a name of its own, and others are only tags of that.
// A tag may hold any digest, since containerd takes it for a mere name.
func (c *Cluster) Provide(ctx context.Context, name string, packed image.Image) error {
	c.loading.Lock()
	defer c.loading.Unlock()
	if c.provided[name] == packed.PackedAs {
		return nil
	}
	if !c.loaded[packed.PackedAs] {
		err := c.load(name, packed.Archive)
		if err != nil {
			return err
		}
		c.loaded[packed.PackedAs] = true
	}
	c.provided[name] = "" // some nodes may have it even after an error
	err := c.changeImages(ctx, "tag", "--force", packed.PackedAs, image.NameOnNode(name))
	if err != nil {
		return fmt.Errorf("naming the image %s: %w", name, err)
	}
	c.provided[name] = packed.PackedAs
	return nil
}

// Withdraw implements cluster.Nodes.
func (c *Cluster) Withdraw(ctx context.Context, keep func(name string) bool) error {
	c.loading.Lock()
	defer c.loading.Unlock()
	for name := range c.provided {
		if keep(name) {
			continue
		}
		err := c.changeImages(ctx, "remove", image.NameOnNode(name))
		if err != nil {
			return fmt.Errorf("removing the image %s, which an earlier trial had mapped: %w", name, err)
		}
		delete(c.provided, name)
		clear(c.given) // one of those may have had that name
	}
	return nil
}

func (c *Cluster) changeImages(ctx context.Context, args ...string) error {
	for _, node := range c.nodes {
		err := node.CommandContext(ctx, "ctr", append([]string{"--namespace=k8s.io", "images"}, args...)...).Run()
		if err != nil {
			return withOutput(err)
		}
	}
	return nil
}
