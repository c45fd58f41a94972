package testsuite

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tardy/tardy/harness/internal/host/scratch"
)

// chainsawTest matches a line in which Chainsaw names a test that it has loaded, and its folder.
var chainsawTest = regexp.MustCompile(`(?m)^- (\S+) \([^()\n]*\)$`)

// chainsaw has Chainsaw list its folders, since that depends on its configuration, and skip them all. Each test is then a shard
// of its own, which is exact even if two have one name.
func (c call) chainsaw(ctx context.Context) (suite Suite, err error) {
	_, shards := cut(c.args, "shard-count")
	if shards != "" {
		return suite, errors.New("leave out Chainsaw's --shard-count, and share the work with Tardy's --shard")
	}
	home, err := scratch.New()
	if err != nil {
		return suite, err
	}
	defer func() { err = errors.Join(err, home.Remove()) }()
	listing := []string{"--no-cluster", "--exclude-test-regex=.", "--report-path=" + home.Path}
	output, err := c.offline(ctx, home.Path, c.shell("", c.tool, c.args, listing))
	if err != nil {
		return suite, fmt.Errorf("chainsaw cannot list its tests: %w", err)
	}
	_, output, _ = strings.Cut(output, "Loading tests...")
	found := chainsawTest.FindAllStringSubmatch(output, -1)
	for i, match := range found {
		shard := []string{"--no-color", fmt.Sprint("--shard-count=", len(found)), fmt.Sprint("--shard-index=", i)}
		suite.Tests = append(suite.Tests, Test{Name: match[1], Shell: c.shell("", c.tool, c.args, shard)})
	}
	return suite, nil
}
