package process_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/host/process"
)

func TestALongLineIsCutBetweenWordsWhereItHasAny(t *testing.T) {
	const limit = 16 << 10
	words, unbroken := strings.Repeat("x ", limit/2-2), strings.Repeat("x", limit)
	for output, want := range map[string][]string{
		"a\r\n\nb":                   {"a", "", "b"},
		words + "correct-horse\nb\n": {words, "correct-horse", "b"},
		"a " + unbroken + "\n":       {"a " + unbroken[2:], "xx"},
	} {
		var got []string
		process.ReadLines(strings.NewReader(output), func(line string) { got = append(got, line) })
		if !slices.Equal(got, want) {
			t.Errorf("%.20q comes as %.20q", output, got)
		}
	}
}
