package load

import (
	"cmp"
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
	"github.com/tardy/tardy/harness/internal/base/version"
	"github.com/tardy/tardy/harness/internal/host/checkout"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// Digest changes with the scenario, its manifests, the files that its commands and images name, the state of its
// repository, Tardy's version, and any other settings.
func (l Loaded) Digest(settings ...string) (string, error) {
	p := l.Sample
	written, err := p.YAML()
	if err != nil {
		return "", err
	}
	digest := sha256.New()
	fmt.Fprintln(digest, version.Get(), checkout.Commit(p.Folder), checkout.Changes(p.Folder), string(written), settings)
	manifests := l.Inputs.Manifests()
	for _, key := range slices.Sorted(maps.Keys(manifests)) {
		for _, item := range manifests[key] {
			fmt.Fprintln(digest, stable(item.Object))
		}
	}
	for _, path := range namedFiles(p) {
		addFile(digest, path)
	}
	return hex.EncodeToString(digest.Sum(nil)), nil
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
		for _, word := range append([]string{p.Images[name].Archive}, p.Images[name].Run...) {
			paths = append(paths, onPath(word), p.Absolute(word), filepath.Join(p.Absolute(word), "index.json"))
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) })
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
