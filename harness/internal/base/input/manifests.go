package input

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"regexp"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// Document is one document of a manifest, as JSON.
type Document struct {
	At   Position
	JSON []byte
	// Members, where they are known, are the positions of the document's items.
	Members []Position
}

// sniffed is how far kubectl looks into a file to tell JSON from YAML.
const sniffed = 4096

// ReadManifest returns the documents of a file that are not empty. It uses kubectl's own decoder, so that a file means
// the same to both, and feeds that one document at a time, so that it knows their lines.
func ReadManifest(path string) ([]Document, error) {
	data, err := readLimited(path)
	if err != nil {
		return nil, err
	}
	return DecodeManifest(path, data)
}

// DecodeManifest is ReadManifest for contents that are at hand.
func DecodeManifest(path string, data []byte) ([]Document, error) {
	data, _, err := transform.Bytes(textunicode.BOMOverride(textunicode.UTF8.NewDecoder()), data)
	if err != nil {
		return nil, Position{File: path}.Errorf("this is not text: %v", err)
	}
	var documents []Document
	var problems []error
	for skipped, part := range parts(data) {
		found, err := decodePart(Position{File: path, Line: skipped + 1}, part)
		documents = append(documents, found...)
		if err != nil && !IsError(err) {
			err = syntaxError(path, data, skipped, err)
		}
		problems = append(problems, err)
	}
	return documents, errors.Join(problems...)
}

// separator matches a line that kubectl takes for the end of a document.
var separator = regexp.MustCompile(`^---\s*(#.*)?\s*$`)

// parts yields what lies between the separators, with the number of lines before it.
func parts(data []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		var skipped, lines, start, end int
		for line := range bytes.Lines(data) {
			lines++
			end += len(line)
			if !separator.Match(line) {
				continue
			}
			if !yield(skipped, data[start:end-len(line)]) {
				return
			}
			skipped = lines
			start = end
		}
		yield(skipped, data[start:])
	}
}

// blank matches the lines before a YAML document's first.
var blank = regexp.MustCompile(`^\x{feff}?(\s*(#.*)?\n)*`)

// decodePart returns one YAML document, or any number of JSON ones.
func decodePart(at Position, part []byte) ([]Document, error) {
	list, isList := decodeList(at, part)
	if isList {
		return []Document{list}, nil
	}
	lineAt := func(offset int) Position { return at.after(part[:min(offset, len(part))]) }
	var documents []Document
	decoder := utilyaml.NewYAMLOrJSONDecoder(bytes.NewReader(part), sniffed)
	for read := 0; ; {
		var raw json.RawMessage
		var badJSON utilyaml.JSONSyntaxError
		err := decoder.Decode(&raw)
		switch {
		case errors.Is(err, io.EOF):
			return documents, nil
		case errors.As(err, &badJSON):
			return nil, lineAt(int(badJSON.Offset)).Errorf("not valid JSON: %v", badJSON.Err)
		case err != nil:
			return nil, err
		case len(raw) == 0 || string(raw) == "null":
			continue
		}
		start := read + len(blank.Find(part[read:]))
		documents = append(documents, Document{At: lineAt(start), JSON: raw})
		if bytes.HasPrefix(bytes.TrimSpace(part[start:]), raw) {
			read = start + len(raw)
		}
	}
}
