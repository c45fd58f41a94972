package input

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/json"
	kubeyaml "sigs.k8s.io/yaml"
)

// MaxSize limits a file, and what a kustomization or a chart gives in all.
const MaxSize = 32 << 20

// IsDocumentName reports whether the path's extension is one of YAML or JSON.
func IsDocumentName(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

// ReadFile returns the documents of a YAML or JSON file, as Parse does.
func ReadFile(path string) ([]*yaml.Node, error) {
	data, err := readLimited(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

func readLimited(path string) ([]byte, error) {
	at := Position{File: path}
	file, err := os.Open(path)
	if err != nil {
		return nil, at.Errorf("%s", Reason(err))
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if err != nil {
		return nil, at.Errorf("%s", Reason(err))
	}
	if len(data) > MaxSize {
		return nil, at.Errorf("the file is larger than the limit of %d MiB; split it", MaxSize>>20)
	}
	return data, nil
}

// Reason is the cause of a file error without the operation and path that the caller names anyway.
func Reason(err error) string {
	var pathError *fs.PathError
	if errors.As(err, &pathError) {
		return pathError.Err.Error()
	}
	return err.Error()
}

// Parse returns the documents in data that are not empty, with aliases and merge keys expanded.
func Parse(file string, data []byte) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	expansion := expander{file: file}
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return documents, errors.Join(expansion.problems...)
		} else if err != nil {
			return nil, syntaxError(file, data, 0, err)
		}
		if len(document.Content) == 0 || IsNull(document.Content[0]) {
			continue
		}
		root, err := expansion.expand(document.Content[0], 0, false)
		if err != nil {
			return nil, err
		}
		documents = append(documents, root)
	}
}

var (
	syntaxLine = regexp.MustCompile(`^(?:error converting YAML to JSON: )?yaml: (?:line (\d+): )?`)
	// quotedValue matches where the parser repeats a value, which may be a Secret's.
	quotedValue  = regexp.MustCompile("(anchor) '.*'|(decode \\S+) `.*`|(map key|of type: \\S+), .*|(map key): .*")
	bareVariable = regexp.MustCompile(`[\[{,]\s*[^"'\[{,]*\$\{`)
)

// syntaxError explains the error of a parser that began so many lines into the data.
func syntaxError(file string, data []byte, skipped int, err error) error {
	at := Position{File: file, Line: skipped + 1}
	cause := quotedValue.ReplaceAllString(err.Error(), "$1$2$3$4")
	match := syntaxLine.FindStringSubmatch(cause)
	if match != nil {
		line, err := strconv.Atoi(match[1])
		if err == nil {
			at.Line = skipped + line
		}
		cause = cause[len(match[0]):]
	}
	// The parser often names the line before the mistake, so look from there on for the usual ones.
	for i, line := range strings.Split(string(data), "\n") {
		switch {
		case i+2 >= at.Line && i <= at.Line && strings.Contains(line, ":\u00a0"):
			return Position{file, i + 1}.Errorf("not valid YAML: the colon is followed by a no-break space; use an ordinary one")
		case i+1 < at.Line:
		case strings.HasPrefix(strings.TrimLeft(line, " "), "\t") && i <= at.Line:
			return Position{file, i + 1}.Errorf("not valid YAML: the line is indented with a tab; use spaces")
		case strings.HasPrefix(line, "```") && i <= at.Line:
			return Position{file, i + 1}.Errorf("not valid YAML: remove the Markdown fence")
		case strings.Contains(cause, "expected ','") && bareVariable.MatchString(line) && i <= at.Line:
			return Position{file, i + 1}.Errorf("not valid YAML: inside [...] or {...}, put quotes around text that holds ${...}")
		}
	}
	if strings.HasPrefix(cause, "unknown anchor") {
		cause += "; a value that starts with * needs quotes"
	}
	return at.Errorf("not valid YAML: %s", cause)
}

var variable = regexp.MustCompile(`\$\{([^{}]*)\}`)

// Substitute returns the text with the value of each variable in the place of its ${name}. Any other name stays.
func Substitute(text string, vars map[string]string) string {
	return variable.ReplaceAllStringFunc(text, func(match string) string {
		value, declared := vars[match[2:len(match)-1]]
		if declared {
			return value
		}
		return match
	})
}

// IsNull reports whether the node is an absent value.
func IsNull(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}

// Field returns the value of a mapping's key, or nil.
func Field(node *yaml.Node, key string) *yaml.Node {
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if node.Content[i].Value == key {
			return node.Content[i+1]
		}
	}
	return nil
}

// Object converts a mapping as kubectl would, so that a manifest means the same to both.
func Object(node *yaml.Node) (map[string]any, error) {
	text, err := yaml.Marshal(node)
	if err != nil {
		return nil, err
	}
	data, err := kubeyaml.YAMLToJSON(text)
	if err != nil {
		return nil, err
	}
	var object map[string]any
	return object, json.Unmarshal(data, &object)
}
