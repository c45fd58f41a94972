package testsuite

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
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

// ginkgoReport is the part of Ginkgo's JSON report that says which specs there are.
type ginkgoReport struct {
	SuiteDescription string
	SpecReports      []struct {
		ContainerHierarchyTexts           []string
		ContainerHierarchyLocations       []types.CodeLocation
		LeafNodeType, LeafNodeText, State string
		IsInOrderedContainer              bool
	}
}

var verbosity = regexp.MustCompile(`^--?ginkgo\.(v|vv|succinct)(=|$)`)

// specs returns the Ginkgo specs that the command would run. The specs of an Ordered container build on each other, so they are one test.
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
		name := fullText(append(spec.ContainerHierarchyTexts, spec.LeafNodeText))
		pattern := "-ginkgo.focus=^" + regexp.QuoteMeta(reports[0].SuiteDescription+" "+name) + "$"
		ordered := slices.IndexFunc(spec.ContainerHierarchyLocations, func(at types.CodeLocation) bool { return isOrdered(dir, at) })
		if ordered >= 0 || spec.IsInOrderedContainer {
			name = cmp.Or(fullText(spec.ContainerHierarchyTexts[:max(0, ordered)+1]), name)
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

func fullText(texts []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == "" }), " ")
}

// isOrdered reads a container's decorators in the source, since only the newest Ginkgo's report says which specs are Ordered.
func isOrdered(dir string, at types.CodeLocation) bool {
	if !filepath.IsAbs(at.FileName) {
		at.FileName = filepath.Join(dir, filepath.Base(at.FileName)) // it was built with -trimpath
	}
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, at.FileName, nil, parser.SkipObjectResolution)
	if err != nil {
		return false
	}
	for node := range ast.Preorder(file) {
		call, isCall := node.(*ast.CallExpr)
		if isCall && files.Position(call.Lparen).Line == at.LineNumber && slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
			_, isBody := arg.(*ast.FuncLit)
			return !isBody && mentions(arg, "Ordered")
		}) {
			return true
		}
	}
	return false
}
