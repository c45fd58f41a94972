package scenario

import (
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Image says what runs in the containers of an image. In a file or after `--image` it may be one word: `host`, `pull`,
// `go:FOLDER`, the path of a `.tar` archive or the path of an executable. A list is `run`.
type Image struct {
	// A local build: an executable and its leading arguments, which take the place of the image's entrypoint, or of a `command` that
	// this machine lacks.
	//
	// It starts in the scenario's folder unless the container has a `workingDir`. It sees that folder, the system's and those on
	// `PATH`, all read-only, and none of Tardy's environment but `PATH`.
	Run []string `yaml:"run,omitempty,flow"`
	// The folder of a Go command, which is built when it has changed, and then runs as a local build does. Put tags and linker flags
	// in `GOFLAGS`. If it has a folder `kodata`, `KO_DATA_PATH` names that, as in an image from ko.
	//
	// For an image with several commands, give the folder just above theirs, such as `./cmd`. Each container then runs the one that
	// its `command` names, or else a tool of this machine. Only the embedded cluster can do that.
	Go string `yaml:"go,omitempty"`
	// The files and folders that a local build's image has besides the executable, such as `{/etc/templates: ./templates}`. They are
	// read-only.
	Files map[string]string `yaml:"files,omitempty"`
	// Runs the container's command with this machine's own tools.
	Host bool `yaml:"host,omitempty"`
	// The path of what `docker save`, ko or buildah wrote, or of an OCI layout. It runs on the image's own files, with a clean
	// writable layer for each start.
	Archive string `yaml:"archive,omitempty"`
	// Pulls the image from its registry, with the credentials that Docker or podman would use.
	Pull bool `yaml:"pull,omitempty"`
	// Allows the key to match no image, as when only an operator knows of the image.
	Optional bool `yaml:"optional,omitempty"`
}

const goPrefix = "go:"

var archiveName = regexp.MustCompile(`\.(tar|tar\.gz|tgz)$`)

// Set reads the form that is one word.
func (i *Image) Set(word string) {
	switch {
	case word == "host":
		*i = Image{Host: true}
	case word == "pull":
		*i = Image{Pull: true}
	case strings.HasPrefix(word, goPrefix):
		*i = Image{Go: strings.TrimPrefix(word, goPrefix)}
	case archiveName.MatchString(word):
		*i = Image{Archive: word}
	default:
		*i = Image{Run: []string{word}}
	}
}

// MarshalYAML writes the image in its shortest form.
func (i Image) MarshalYAML() (any, error) {
	word := i.Archive
	switch {
	case i.Host:
		word = "host"
	case i.Pull:
		word = "pull"
	case i.Go != "":
		word = goPrefix + i.Go
	case len(i.Run) > 0:
		word = i.Run[0]
	}
	var short Image
	short.Set(word)
	if reflect.DeepEqual(short, i) {
		return word, nil
	}
	type fields Image
	return fields(i), nil
}

func (v *validator) images() {
	for _, key := range slices.Sorted(maps.Keys(v.Images)) {
		image := v.Images[key]
		at := "images." + key
		if key == "" || strings.ContainsFunc(key, unicode.IsSpace) {
			v.fail(at, "%q cannot be the name of an image", key)
		}
		runs := len(image.Run) > 0 && image.Run[0] != ""
		v.exactlyOne(at, "an image", map[string]bool{"run": runs, "go": image.Go != "", "host": image.Host, "archive": image.Archive != "", "pull": image.Pull})
		v.onlyWith(at, "run or go", runs || image.Go != "", map[string]bool{"files": len(image.Files) > 0})
		for _, inImage := range slices.Sorted(maps.Keys(image.Files)) {
			if !path.IsAbs(inImage) || path.Clean(inImage) == "/" || image.Files[inImage] == "" {
				v.fail(at+".files", "want an absolute path in the image, and then a file or a folder of this machine; found %q: %q", inImage, image.Files[inImage])
			}
		}
	}
	if len(v.Images) > 0 && v.Cluster.Kubelet != nil && !*v.Cluster.Kubelet {
		v.fail("images", "with cluster.kubelet off no pod runs")
	}
}

// podProgram matches the name of a workload, and that of one of its containers.
var podProgram = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]*(/[a-z0-9-]+)?$`)

// namedProgram leaves the names of pods' programs to whoever has read the manifests.
func (v *validator) namedProgram(at, name string) {
	if len(v.Images) == 0 || !podProgram.MatchString(name) {
		v.oneOf(at, "program", name, v.programs)
	}
}

func (v *validator) chart(at string, chart *Chart) {
	if chart.Path == "" {
		v.fail(at+".chart", "it is empty; give the chart's folder, its .tgz, or oci://REGISTRY/NAME")
	}
	if chart.IsRemote() && chart.Version == "" {
		v.fail(at, "a chart from a registry needs version")
	}
	v.onlyWith(at, "oci://", chart.IsRemote(), map[string]bool{"version": chart.Version != ""})
	if chart.Helm != 0 && chart.Helm != 3 && chart.Helm != 4 {
		v.fail(at+".helm", "want 3 or 4; found %d", chart.Helm)
	}
	if chart.Namespace != "" && !programName.MatchString(chart.Namespace) {
		v.fail(at+".namespace", "want a name of up to 63 lower-case letters, digits and dashes; found %q", chart.Namespace)
	}
}
