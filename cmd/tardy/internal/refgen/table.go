package main

import (
	"strings"
)

// table returns Markdown. Only the first paragraph of a row's last cell goes into the table, and the others are listed below it.
func table(heads []string, rows [][]string) string {
	lines := []string{"| " + strings.Join(heads, " | ") + " |", strings.Repeat("|---", len(heads)) + "|"}
	var details []string
	for _, row := range rows {
		last := len(row) - 1
		first, rest, isLong := strings.Cut(strings.TrimSpace(row[last]), "\n\n")
		if isLong {
			details = append(details, "- "+row[0]+": "+prose(rest))
		}
		cells := strings.Join(append(row[:last:last], prose(first)), "\x00")
		lines = append(lines, "| "+strings.NewReplacer("|", `\|`, "\x00", " | ").Replace(cells)+" |")
	}
	if details != nil {
		lines = append(append(lines, ""), details...)
	}
	return strings.Join(lines, "\n")
}

var markup = strings.NewReplacer("*", `\*`, "<", `\<`, "$", `\$`)

// prose joins a comment's lines, and keeps what is outside its backticks from being read as Markdown.
func prose(comment string) string {
	parts := strings.Split(strings.Join(strings.Fields(comment), " "), "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = markup.Replace(parts[i])
	}
	return strings.Join(parts, "`")
}

func quoted(name string) string { return "`" + name + "`" }
