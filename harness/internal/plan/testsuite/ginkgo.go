package testsuite

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2/types"
)

// ginkgo turns a call of Ginkgo's own command into one of go test. The flags for running in parallel or again mean nothing here.
func (c call) ginkgo(ctx context.Context) (Suite, error) {
	suite, reporter, cli, build := types.NewDefaultSuiteConfig(), types.NewDefaultReporterConfig(), types.NewDefaultCLIConfig(), types.NewDefaultGoFlagsConfig()
	flags, err := types.BuildRunCommandFlagSet(&suite, &reporter, &cli, &build)
	if err != nil {
		return Suite{}, err
	}
	own, passed := c.args, []string(nil)
	dash := slices.Index(own, "--")
	if dash >= 0 {
		own, passed = own[:dash], own[dash+1:]
	}
	packages, err := flags.Parse(own)
	switch {
	case err != nil:
		return Suite{}, fmt.Errorf("reading Ginkgo's flags: %w", err)
	case cli.SkipPackage != "":
		return Suite{}, errors.New("name the packages to test, in place of --skip-package")
	case len(packages) == 0:
		packages = []string{"."}
	}
	for i, name := range packages {
		if cli.Recurse && !strings.HasSuffix(name, "...") {
			name += "/..."
		}
		if !filepath.IsAbs(name) {
			name = "./" + name // Ginkgo takes folders, where go test takes import paths
		}
		packages[i] = name
	}
	buildArgs, buildErr := types.GenerateFlagArgs(types.GoBuildFlags, map[string]any{"Go": &build})
	suite.RandomSeed = 0
	runArgs, runErr := types.GenerateFlagArgs(types.SuiteConfigFlags.WithPrefix("ginkgo"), map[string]any{"S": &suite, "D": &struct{}{}})
	if errors.Join(buildErr, runErr) != nil {
		return Suite{}, errors.Join(buildErr, runErr)
	}
	c.tool, c.args = []string{"go", "test"}, slices.Concat(buildArgs, packages, []string{"-timeout=0", "-args"}, runArgs, passed)
	return c.goTest(ctx)
}

// ginkgoReport is the part of Ginkgo's JSON report that all its versions share.
type ginkgoReport struct {
	SuiteDescription string
	SpecReports      []struct {
		ContainerHierarchyTexts           []string
		LeafNodeType, LeafNodeText, State string
		IsInOrderedContainer              bool
	}
}

var verbosity = regexp.MustCompile(`^--?ginkgo\.(v|vv|succinct)(=|$)`)

// specs returns those that the command would run. The specs of an Ordered container build on each other, so they are one test.
func (c call) specs(ctx context.Context, home, dir string, argv []string) ([]Test, error) {
	file := filepath.Join(home, "report.json")
	argv, _ = cut(slices.DeleteFunc(argv, verbosity.MatchString), "ginkgo.json-report", "ginkgo.junit-report")
	// One seed gives one order. A second attempt would hide the very flake that is looked for.
	argv = append(argv, "-ginkgo.seed=1", "-ginkgo.no-color", "-ginkgo.flake-attempts=0")
	_, err := c.offline(ctx, home, c.shell(dir, argv, []string{"-ginkgo.dry-run", "-ginkgo.json-report=" + file}))
	if err != nil {
		return nil, err
	}
	content, err := os.ReadFile(file)
	var reports []ginkgoReport
	if err == nil {
		err = errors.Join(json.Unmarshal(content, &reports), os.Remove(file))
	}
	if err != nil || len(reports) == 0 {
		return nil, errors.Join(errors.New("it wrote no report"), err)
	}
	var names []string
	focus := map[string][]string{}
	for _, spec := range reports[0].SpecReports {
		if spec.LeafNodeType != "It" || spec.State != "passed" {
			continue
		}
		texts := slices.DeleteFunc(append(spec.ContainerHierarchyTexts, spec.LeafNodeText), func(text string) bool { return text == "" })
		name := strings.Join(texts, " ")
		pattern := "-ginkgo.focus=^" + regexp.QuoteMeta(reports[0].SuiteDescription+" "+name) + "$"
		if spec.IsInOrderedContainer && len(texts) > 0 {
			name = texts[0]
		}
		if focus[name] == nil {
			names = append(names, name)
		}
		focus[name] = append(focus[name], pattern)
	}
	argv, _ = cut(argv, "ginkgo.focus") // Ginkgo runs what matches any of them
	var tests []Test
	for _, name := range names {
		tests = append(tests, Test{Name: strings.Join(strings.Fields(name), " "), Shell: c.shell(dir, argv, []string{"-ginkgo.v"}, focus[name])})
	}
	return tests, nil
}
