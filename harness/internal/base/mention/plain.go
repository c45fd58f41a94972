package mention

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// fieldBreak separates the fields of a structured line. All of them make one sentence.
const fieldBreak = "\x1f"

var (
	escapes    = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)
	klogHeader = regexp.MustCompile(`^([IWEF])\d{4} [\d:.]+\s+\d+ \S+\] `)
	field      = regexp.MustCompile(`(^|\s)([A-Za-z_][\w.-]*)=("(?:[^"\\]|\\.)*"|\S*)`)
	unescaper  = strings.NewReplacer(`\\\"`, `"`, `\"`, `"`, `\n`, " ", `\t`, " ", `\/`, "/", `\u0022`, `"`, "&quot;", `"`,
		"%2F", "/", "%2f", "/", "%3D", "=", "%3d", "=", "%2C", ",", "%3A", ":", "’", "'")

	levelKeys   = []string{"level", "lvl", "severity", "levelname", "log.level"}
	alarmLevels = []string{"warn", "warning", "error", "err", "fatal", "panic", "dpanic", "critical", "crit"}
	// These say where and when a line was written, in words that could be taken for what it says.
	provenanceKeys = []string{"caller", "source", "logger", "stacktrace", "stack", "ts", "time", "timestamp", "controller", "controllergroup", "controllerkind"}
	nothing        = []string{"", "nil", "<nil>", "null", "none", "0", "[]", "{}"}
)

// plain returns what a plain, klog, logfmt or JSON line says, and whether its level marks it as a problem.
func plain(line string) (text string, alarming bool) {
	line = escapes.ReplaceAllString(line, "")
	header := klogHeader.FindStringSubmatch(line)
	if header != nil {
		line = line[len(header[0]):]
		alarming = header[1] != "I"
	}
	keep := func(key, value string) string {
		key = strings.ToLower(key)
		bare := strings.ToLower(strings.Trim(value, `"`))
		switch {
		case slices.Contains(levelKeys, key):
			alarming = alarming || slices.Contains(alarmLevels, bare)
		case slices.Contains(provenanceKeys, key), slices.Contains(nothing, bare), bare == "false" && isTrouble(key):
		case key == "msg", key == "message":
			return fieldBreak + value + fieldBreak
		default:
			return fieldBreak + key + "=" + value + fieldBreak
		}
		return fieldBreak
	}
	// A JSON object may be the whole line, or its tail as in zap's console format.
	var fields map[string]json.RawMessage
	open := strings.Index(line, `{"`)
	if open >= 0 && json.Unmarshal([]byte(line[open:]), &fields) == nil {
		line = line[:open] + flatten(fields, keep)
	} else {
		line = field.ReplaceAllStringFunc(line, func(match string) string {
			parts := field.FindStringSubmatch(match)
			return keep(parts[2], parts[3])
		})
	}
	return unescaper.Replace(line), alarming
}

func flatten(fields map[string]json.RawMessage, keep func(key, value string) string) string {
	var out strings.Builder
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		var text string
		var nested map[string]json.RawMessage
		var reference struct{ Namespace, Name string }
		value := fields[key]
		switch {
		case json.Unmarshal(value, &text) == nil:
			out.WriteString(keep(key, text))
		case json.Unmarshal(value, &nested) != nil:
			out.WriteString(keep(key, string(value)))
		case len(nested) <= 2 && json.Unmarshal(value, &reference) == nil && reference.Name != "":
			out.WriteString(keep(key, strings.TrimPrefix(fmt.Sprintf("%s/%s", reference.Namespace, reference.Name), "/")))
		default:
			out.WriteString(flatten(nested, keep))
		}
	}
	return out.String()
}
