package load

import (
	"cmp"
	"context"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/base/redact"
	"github.com/tardy/tardy/harness/internal/base/version"
	"github.com/tardy/tardy/harness/internal/host/checkout"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/scenario"
)

// Digest changes with the scenario, its manifests, the files that its commands and images name, the images that it pulls or builds,
// the programs and the state of its repository, Tardy's version, and any other settings.
func (l Loaded) Digest(ctx context.Context, settings ...string) (string, error) {
	p := l.Sample
	written, err := p.YAML()
	if err != nil {
		return "", err
	}
	unsaved, err := unsavedValues(p)
	if err != nil {
		return "", err
	}
	digest := sha256.New()
	fmt.Fprintln(digest, version.Get(), checkout.Commit(p.Folder), checkout.Changes(p.Folder), string(written), string(unsaved), settings)
	manifests := l.Inputs.Manifests()
	for _, key := range slices.Sorted(maps.Keys(manifests)) {
		for _, item := range manifests[key] {
			fmt.Fprintln(digest, p.Secrets().Redact(stable(item.Object)))
		}
	}
	for _, name := range manifest.Images(l.Inputs.Workloads()) {
		pulled, err := images.PulledDigest(ctx, p, name)
		if err != nil {
			return "", err
		}
		fmt.Fprintln(digest, pulled)
	}
	err = l.Inputs.Images.Compile(ctx, p, func(string) {})
	if err != nil {
		return "", err
	}
	// The scenario's own file has what the plan only refers to.
	for _, path := range append(namedFiles(p), p.File()) {
		addFile(digest, path)
	}
	for _, path := range extraFiles(p) {
		addTree(digest, path, map[string]bool{})
	}
	addPrograms(digest, cmp.Or(checkout.Root(p.Folder), p.Folder))
	return hex.EncodeToString(digest.Sum(nil)), nil
}

// unsavedValues returns a hash of the variables that the plan only names. The digest gets uploaded, so this hash is a slow
// one, against which guessing does not pay. Credentials are left out, since CI has new ones for every run.
func unsavedValues(p *plan.Plan) ([]byte, error) {
	values := p.Passed()
	for _, name := range p.LeftOut() {
		values["--set "+name] = p.Values[name]
	}
	maps.DeleteFunc(values, func(name, _ string) bool { return redact.IsCredential(name) })
	if len(values) == 0 {
		return nil, nil
	}
	const rounds = 600_000
	return pbkdf2.Key(sha256.New, fmt.Sprintf("%q", values), []byte("tardy resume "+p.Name), rounds, sha256.Size)
}

var certificateField = regexp.MustCompile(`caBundle:[^\s\]]+`)

// stable leaves out the passwords and certificates that a chart makes anew each time.
func stable(o *object.Object) string {
	if o.GetKind() == object.Secrets.Kind {
		return o.GetNamespace() + "/" + o.GetName()
	}
	return certificateField.ReplaceAllString(fmt.Sprint(o.Object), "")
}

// namedFiles returns each word of a command as a path, since any of them may be a script or a program.
func namedFiles(p *plan.Plan) []string {
	var paths []string
	p.EachProgram(func(_, _ string, program scenario.Program) {
		for _, word := range slices.Concat(program.Run.Argv, strings.Fields(program.Run.Shell)) {
			word = strings.Trim(word[strings.LastIndex(word, "=")+1:], `"';()`)
			paths = append(paths, onPath(word), filepath.Join(p.FolderOf(program), word))
		}
	})
	for _, name := range slices.Sorted(maps.Keys(p.Images)) {
		for _, one := range images.Each(p, p.Images[name]) {
			build, _ := images.Build(p, one) // a trial reports what is wrong
			for _, word := range slices.Concat([]string{one.Archive}, build) {
				paths = append(paths, onPath(word), p.Absolute(word), filepath.Join(p.Absolute(word), "index.json"))
			}
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) })
}

// extraFiles returns the files and folders that local builds get besides their executables.
func extraFiles(p *plan.Plan) []string {
	var paths []string
	for _, mapped := range p.Images {
		for _, one := range images.Each(p, mapped) {
			paths = slices.AppendSeq(paths, maps.Values(images.Extras(p, one).Files))
		}
	}
	slices.Sort(paths)
	return paths
}

// addTree follows links, since those are how ko's kodata shares files with the rest of a repository.
func addTree(digest io.Writer, path string, seen map[string]bool) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil || seen[path] {
		return
	}
	seen[path] = true
	addFile(digest, path)
	entries, _ := os.ReadDir(path) // a file has none, and a trial reports what cannot be read
	for _, entry := range entries {
		fmt.Fprintln(digest, entry.Name())
		addTree(digest, filepath.Join(path, entry.Name()), seen)
	}
}

// onPath returns the program of that name, or else the word.
func onPath(word string) string {
	path, _ := exec.LookPath(word)
	return cmp.Or(path, word)
}

func addFile(digest io.Writer, path string) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return
	}
	file, err := os.Open(path)
	if err != nil {
		return // the program will say so
	}
	defer file.Close()
	_, _ = io.Copy(digest, file)
}
