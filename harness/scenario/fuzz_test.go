package scenario

import (
	"os"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/base/input"
)

func FuzzRanges(f *testing.F) {
	for _, seed := range []string{"1s", "0s..2s", "1..3", "2s..1s", "1m30s .. 2h", "...", "30", "1.5s...5m"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if low, high, err := parseRange(text, parseCount); err == nil && (low < 1 || high < low) {
			t.Fatalf("%q was read as the counts %d to %d", text, low, high)
		}
		low, high, err := parseRange(text, parseDuration)
		if err != nil {
			return
		}
		written := Span{low, high}.String()
		again, andAgain, err := parseRange(written, parseDuration)
		if low < 0 || high < low || again != low || andAgain != high || err != nil {
			t.Fatalf("%q was read as %s, and that as %s to %s, %v", text, written, again, andAgain, err)
		}
	})
}

func FuzzScenarios(f *testing.F) {
	sample, err := os.ReadFile("../internal/plan/testdata/scenario-v1.yaml")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(sample)
	f.Add([]byte("a: &a [*a]"))
	f.Fuzz(func(t *testing.T, data []byte) {
		documents, err := input.Parse("s.yaml", data)
		for i := 0; err == nil && i < len(documents); i++ {
			_, err = fromDocument("s.yaml", documents[i], nil)
		}
		if err != nil && (!input.IsError(err) || !strings.HasPrefix(err.Error(), "s.yaml")) {
			t.Fatalf("the error does not name the file: %v", err)
		}
	})
}
