package testsuite

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/host/assets"
	"github.com/tardy/tardy/harness/internal/host/scratch"
)

// keepBinary stands in for each package's test binary as go test's -exec. It keeps the binary and writes down how it was to be
// run, so go test itself decides what all its flags mean. A binary is moved into place, since another run may be using the last.
const keepBinary = `sh -c 'kept=$TARDY_BINARIES/$(pwd | cksum | tr " " -).test && cp "$0" "$kept.$$" && mv "$kept.$$" "$kept" &&
printf "%s\0" "$PWD" "$kept" "$@" >"$TARDY_CALLS/$(basename "$kept").call"'`

// binary is the built tests of one package.
type binary struct {
	dir, path string
	args      []string
}

// buildFolderFlags name files in a folder that go test removes when it ends.
var buildFolderFlags = []string{"test.gocoverdir", "test.coverprofile", "test.testlogfile"}

func (c call) build(ctx context.Context, calls string) ([]binary, error) {
	cache, err := assets.CacheDir()
	if err != nil {
		return nil, err
	}
	kept, _ := filepath.Abs(filepath.Join(cache, fmt.Sprintf("build-%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", c.dir, c.settings, c.args)))))
	err = os.MkdirAll(kept, 0o755)
	if err != nil {
		return nil, err
	}
	command := exec.CommandContext(ctx, "/bin/sh", "-c", c.shell("", c.tool, []string{"-vet=off", "-count=1", "-exec", keepBinary}, c.args))
	command.Env = slices.Concat(os.Environ(), c.environ(), []string{"TARDY_BINARIES=" + kept, "TARDY_CALLS=" + calls})
	_, err = c.output(command)
	if err != nil {
		return nil, fmt.Errorf("go test cannot build the tests: %w", err)
	}
	files, _ := filepath.Glob(filepath.Join(calls, "*.call")) // the pattern is well formed
	var binaries []binary
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		fields := strings.Split(strings.TrimSuffix(string(content), "\x00"), "\x00")
		args, _ := cut(fields[2:], buildFolderFlags...)
		// With -v a failure is printed when it happens, and not after the test has cleaned up.
		binaries = append(binaries, binary{dir: fields[0], path: fields[1], args: append(args, "-test.count=1", "-test.v=true")})
	}
	slices.SortFunc(binaries, func(a, b binary) int { return strings.Compare(a.dir, b.dir) })
	return binaries, nil
}

func (c call) goTest(ctx context.Context) (suite Suite, err error) {
	home, err := scratch.New()
	if err != nil {
		return suite, err
	}
	defer func() { err = errors.Join(err, home.Remove()) }()
	binaries, err := c.build(ctx, home.Path)
	if err != nil {
		return suite, err
	}
	var all []string
	for _, b := range binaries {
		all = append(all, "("+c.shell(b.dir, []string{b.path}, b.args)+")")
		err = c.addTests(ctx, home.Path, b, &suite)
		if err != nil {
			return suite, err
		}
	}
	suite.Shell = strings.Join(all, " && ")
	return suite, nil
}

// addTests adds the binary's test functions that -run and -skip select, or for one that runs Ginkgo its specs.
func (c call) addTests(ctx context.Context, home string, b binary, suite *Suite) error {
	args, run := cut(b.args, "test.run")
	_, skip := cut(args, "test.skip")
	run, subtests, _ := strings.Cut(run, "/")
	wanted, err := regexp.Compile(run)
	if err != nil {
		return fmt.Errorf("-run: %w", err)
	}
	functions, err := b.functions()
	for _, f := range functions {
		isSkipped, _ := regexp.MatchString(skip, f.name) // the binary reports a malformed one
		if !wanted.MatchString(f.name) || skip != "" && isSkipped {
			continue
		}
		argv := slices.Concat([]string{b.path}, args, []string{strings.TrimSuffix("-test.run=^"+f.name+"$/"+subtests, "/")})
		if f.runsSpecs {
			specs, err := c.specs(ctx, home, b.dir, argv)
			if err == nil {
				suite.Tests = append(suite.Tests, specs...)
				continue
			}
			suite.Notes = append(suite.Notes, fmt.Sprintf("the specs of %s are taken for one test, since Ginkgo cannot list them without a cluster: %v", f.name, err))
		}
		suite.Tests = append(suite.Tests, Test{Name: f.name, Shell: c.shell(b.dir, argv)})
	}
	return err
}

type function struct {
	name      string
	runsSpecs bool
}

var testName = regexp.MustCompile(`^Test($|[^a-z])`)

// functions reads the source, since -test.list would run TestMain, which in an e2e suite wants a cluster. Those that the binary
// lacks are in files that the build tags left out.
func (b binary) functions() ([]function, error) {
	built, err := os.ReadFile(b.path)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(b.dir)
	var found []function
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), "_test.go") || !bytes.Contains(built, []byte("/"+entry.Name()+"\x00")) {
			continue
		}
		file, _ := parser.ParseFile(token.NewFileSet(), filepath.Join(b.dir, entry.Name()), nil, parser.SkipObjectResolution) // it has just been built
		for node := range ast.Preorder(file) {
			declared, isFunction := node.(*ast.FuncDecl)
			if isFunction && declared.Recv == nil && declared.Name.Name != "TestMain" && testName.MatchString(declared.Name.Name) {
				found = append(found, function{name: declared.Name.Name, runsSpecs: mentions(declared, "RunSpecs")})
			}
		}
	}
	// A large suite calls Ginkgo through a function of its own.
	if len(found) == 1 && bytes.Contains(built, []byte("ginkgo/v2.RunSpecs\x00")) {
		found[0].runsSpecs = true
	}
	return found, err
}

func mentions(in ast.Node, name string) bool {
	for node := range ast.Preorder(in) {
		identifier, isIdentifier := node.(*ast.Ident)
		if isIdentifier && identifier.Name == name {
			return true
		}
	}
	return false
}
