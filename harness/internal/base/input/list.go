package input

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

var (
	// itemsKey matches the key of a list's members, up to the first of them. Its group is their indentation.
	itemsKey = regexp.MustCompile(`(?m)^items: *\r?\n(?: *(?:#.*)?\r?\n)*( *)-\s`)
	// inMembers matches a line that can belong to them.
	inMembers = regexp.MustCompile(`^(\s|#|-\s)`)
)

// decodeList decodes a YAML document with items one member at a time, which gives each its line. It also takes a third of
// the memory, since the parser builds several trees of whatever it is given. It reports false unless every piece
// stands on its own, which is not so if one has a mistake, or an alias of another.
func decodeList(at Position, part []byte) (Document, bool) {
	if !bytes.Contains(part, []byte("items:")) {
		return Document{}, false
	}
	match := itemsKey.FindSubmatchIndex(part)
	if match == nil {
		return Document{}, false
	}
	head := part[:match[0]]
	members, tail := splitMembers(part[match[2]:], part[match[2]:match[3]+1])
	fields, isPlain := otherFields(head, tail)
	if !isPlain {
		return Document{}, false
	}
	list := Document{At: at.after(blank.Find(part))}
	items := []byte("[")
	at = at.after(part[:match[2]])
	for _, member := range members {
		var one struct{ Items []json.RawMessage }
		err := decoderOf([]byte("items:\n"), member).Decode(&one)
		if err != nil || len(one.Items) != 1 {
			return Document{}, false
		}
		items = append(items, one.Items[0]...)
		items = append(items, ',')
		list.Members = append(list.Members, at)
		at = at.after(member)
	}
	items[len(items)-1] = ']'
	fields["items"] = items
	var err error
	list.JSON, err = json.Marshal(fields)
	return list, err == nil
}

// splitMembers cuts the text before each line that begins with the dash. The tail is what follows the members.
func splitMembers(text, dash []byte) (members [][]byte, tail []byte) {
	var start, end int
	for line := range bytes.Lines(text) {
		if !inMembers.Match(line) {
			break
		}
		rest, hasDash := bytes.CutPrefix(line, dash)
		if end > 0 && hasDash && len(bytes.TrimLeft(rest, " \r\n")) < len(rest) {
			members = append(members, text[start:end])
			start = end
		}
		end += len(line)
	}
	return append(members, text[start:end]), text[end:]
}

// otherFields decodes what stands before and after the members.
func otherFields(head, tail []byte) (map[string]json.RawMessage, bool) {
	const marker = `"(the members)"`
	var fields map[string]json.RawMessage
	err := decoderOf(head, []byte("items: "+marker+"\n"), tail).Decode(&fields)
	mayHaveAlias := bytes.Contains(tail, []byte("*"))
	return fields, err == nil && string(fields["items"]) == marker && !mayHaveAlias
}

func decoderOf(texts ...[]byte) *utilyaml.YAMLToJSONDecoder {
	return utilyaml.NewYAMLToJSONDecoder(bytes.NewReader(slices.Concat(texts...)))
}

// after returns the position that follows the text.
func (p Position) after(text []byte) Position {
	p.Line += bytes.Count(text, []byte("\n"))
	return p
}
