package result_test

import (
	"testing"

	"github.com/tardy/tardy/harness/internal/record/result"
)

func TestOnlyNoneIsZeroAndOnlyAllIsAHundred(t *testing.T) {
	for share, want := range map[float64]string{
		0: "0%", 1: "100%", 0.5: "50%", 0.1: "10%", 1.0 / 3: "33%", 1.0 / 2400: "0.042%", 299.0 / 300: "99.67%", 0.999999: "99.9999%", 0.05: "5%",
	} {
		if result.Percent(share) != want {
			t.Errorf("%v is %s; want %s", share, result.Percent(share), want)
		}
	}
}

func TestReplayFlags(t *testing.T) {
	for again, want := range map[string]string{
		"tardy replay out/a": "", `tardy replay 'it'"'"'s here/a' --clock skip`: " --clock skip", "tardy run a.yaml --seed 1": "none",
	} {
		flags, replays := result.Trial{Again: again}.ReplayFlags()
		if replays != (want != "none") || replays && flags != want {
			t.Errorf("%s: got %q, %v", again, flags, replays)
		}
	}
}
