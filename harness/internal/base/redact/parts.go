package redact

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// parts is what a value is made of. A Secret often holds a whole file or URL, of which a program prints one field.
type parts struct {
	// secret holds those that are to be hidden.
	secret []string
	// texts holds the value, and whatever it or one of its fields decodes to.
	texts []string
	// visited holds the fields that have been looked at, since several of the formats may find the same one.
	visited map[[2]string]bool
}

// maxDepth is enough for a password in base64, in a field of JSON, in a file of YAML.
const maxDepth = 4

func partsOfValue(value string) parts {
	found := parts{secret: []string{value}}
	found.split(value, 0)
	found.addDecoded(value, 0)
	slices.Sort(found.secret)
	found.secret = slices.Compact(found.secret)
	return found
}

var (
	// assignment matches a line of an env, INI or properties file, and pair one of several settings in a line.
	assignment = regexp.MustCompile(`(?m)^[ \t]*(?:export )?([\w.-]+)[ \t]*[=:][ \t]*([^\r\n]+)`)
	pair       = regexp.MustCompile(`([\w.-]+)=("[^"\n]*"|'[^'\n]*'|[^\s;&,]+)`)
	// login matches the password in scheme://user:password@host, and in user:password@host.
	login = regexp.MustCompile(`(?:^|//|[\s="'])[^\s:/@="']*:([^\s/][^\s"']*)@`)
)

func (p *parts) split(text string, depth int) {
	if depth > maxDepth || !utf8.ValidString(text) {
		return
	}
	p.texts = append(p.texts, text)
	if !strings.ContainsAny(text, ":=") {
		return
	}
	for _, match := range login.FindAllStringSubmatch(text, -1) {
		p.addField("password", match[1], depth)
	}
	address, isURL := parseURL(text)
	if isURL {
		p.addURL(address, depth)
		return
	}
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) == nil {
		p.addFields("", &document, depth)
	}
	for _, match := range slices.Concat(assignment.FindAllStringSubmatch(text, -1), pair.FindAllStringSubmatch(text, -1)) {
		p.addField(match[1], strings.Trim(match[2], `"' `), depth)
	}
}

// addFields takes the fields of YAML or JSON. The items of a list go by the list's name.
func (p *parts) addFields(name string, node *yaml.Node, depth int) {
	switch {
	case node.Kind == yaml.ScalarNode && name != "":
		p.addField(name, node.Value, depth)
	case node.Kind == yaml.MappingNode:
		for entry := range slices.Chunk(node.Content, 2) {
			p.addFields(entry[0].Value, entry[1], depth)
		}
	default:
		for _, child := range node.Content {
			p.addFields(name, child, depth)
		}
	}
}

// addField leaves out ordinary words and numbers. It leaves out addresses too, since a program names those when it explains a fault.
func (p *parts) addField(name, value string, depth int) {
	if p.visited[[2]string{name, value}] || IsTrivial(value) {
		return
	}
	if p.visited == nil {
		p.visited = map[[2]string]bool{}
	}
	p.visited[[2]string{name, value}] = true
	_, isURL := parseURL(value)
	isOrdinary := IsPlain(value) || ordinaryWord.MatchString(value) && !IsCredential(value) || hostOrPath.MatchString(value)
	if !isURL && (IsCredential(name) || !isOrdinary) {
		p.secret = append(p.secret, value)
		unescaped, err := url.PathUnescape(value)
		if err == nil && unescaped != value {
			p.secret = append(p.secret, unescaped)
			p.texts = append(p.texts, unescaped)
		}
	}
	p.split(value, depth+1)
	p.addDecoded(value, depth)
}

func (p *parts) addDecoded(value string, depth int) {
	decoded, err := base64.StdEncoding.DecodeString(value)
	isBinary := func(r rune) bool { return r == utf8.RuneError || !unicode.IsPrint(r) && !unicode.IsSpace(r) }
	if err == nil && len(decoded) >= MinLength && !strings.ContainsFunc(string(decoded), isBinary) {
		p.secret = append(p.secret, string(decoded))
		p.split(string(decoded), depth+1)
	}
}

// addURL takes the places in which a URL may have a token.
func (p *parts) addURL(address *url.URL, depth int) {
	password, hasPassword := address.User.Password()
	if hasPassword {
		p.addField("password", password, depth)
	} else {
		p.addField("", address.User.Username(), depth)
	}
	for segment := range strings.SplitSeq(address.Path, "/") {
		p.addField("", segment, depth)
	}
	for name, values := range address.Query() {
		for _, value := range values {
			p.addField(name, value, depth)
		}
	}
}

// ordinaryWord matches such settings as Information and DISABLED.
var ordinaryWord = regexp.MustCompile(`^([A-Z]?[a-z]{1,13}|[A-Z]{1,14})$`)

// hostOrPath matches a host with a domain or a port, and absolute paths.
var hostOrPath = regexp.MustCompile(`^(?:[a-z0-9-]+(?:\.[a-z0-9-]+)*(?:\.[a-z]+|:\d+)|[\d.]+(?::\d+)?|/[\w./:-]*)$`)

func parseURL(text string) (*url.URL, bool) {
	text = strings.TrimSpace(text)
	if !strings.Contains(text, "://") || strings.ContainsFunc(text, unicode.IsSpace) {
		return nil, false
	}
	address, err := url.Parse(text)
	return address, err == nil && address.Host != ""
}

// standsIn reports whether the text has the value other than within a longer word or number.
func standsIn(text, value string) bool {
	isPartOfWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	// A number of a digit or two is in most files, and in every address.
	if len(value) < 4 {
		return strings.TrimSpace(text) == value
	}
	for from := 0; ; from++ {
		i := strings.Index(text[from:], value)
		if i < 0 {
			return false
		}
		from += i
		before, _ := utf8.DecodeLastRuneInString(text[:from])
		after, _ := utf8.DecodeRuneInString(text[from+len(value):])
		if !isPartOfWord(before) && !isPartOfWord(after) {
			return true
		}
	}
}
