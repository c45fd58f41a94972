package screen_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/tardy/tardy/cmd/tardy/internal/screen"
	"github.com/tardy/tardy/harness"
)

// printed returns what a screen that is no terminal puts on each of its streams.
func printed(use func(*screen.Screen)) (results, status string) {
	resultsBuffer, statusBuffer := gbytes.NewBuffer(), gbytes.NewBuffer()
	s := screen.New(resultsBuffer, statusBuffer)
	use(s)
	s.Close()
	return string(resultsBuffer.Contents()), string(statusBuffer.Contents())
}

func TestTextSpellsOutOnlyWhatATerminalOrARunnerWouldObey(t *testing.T) {
	for text, want := range map[string]string{
		"two\n\tlines, größer 😀":    "two\n\tlines, größer 😀",
		"\x1b[2Jgone":               `\x1b[2Jgone`,
		"PASS\rFAIL\a":              `PASS\rFAIL\a`,
		"\u009b31m":                 `\u009b31m`,
		"abc\u202edef":              `abc\u202edef`,
		"::error::no":               `\x3a:error::no`,
		"first\n \t::add-mask::no":  "first\n \t" + `\x3a:add-mask::no`,
		"std::vector at [::1]:8080": "std::vector at [::1]:8080",
		"said ##[error]no":          `said #\x23[error]no`,
		"## a heading #[1]":         "## a heading #[1]",
	} {
		NewWithT(t).Expect(screen.Text(text)).To(Equal(want))
	}
}

func TestALogGetsEachPhaseOnceAndNoDetail(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		results, status := printed(func(s *screen.Screen) {
			for _, progress := range []harness.Progress{{Phase: "starting"}, {Phase: "starting", Detail: "etcd"}, {Phase: "running", Detail: "1 of 2"}} {
				s.Progress(progress)
				time.Sleep(29 * time.Second / 2)
			}
		})
		NewWithT(t).Expect([]string{results, status}).To(Equal([]string{"", "starting\nrunning\n"}))
	})
}

func TestALogShowsThatALongPhaseIsAlive(t *testing.T) {
	for name, test := range map[string]struct {
		midway func(*screen.Screen)
		want   string
	}{
		"in silence":         {func(*screen.Screen) {}, "running\nrunning, 30s: 1 of 2\n"},
		"not after a trial":  {func(s *screen.Screen) { s.Trial(harness.Trial{Verdict: harness.Pass}, "", false) }, "running\n"},
		"not during a pause": {func(s *screen.Screen) { s.Paused(harness.Scene{}) }, "end it and clean up.\n"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				_, status := printed(func(s *screen.Screen) {
					s.Progress(harness.Progress{Phase: "running", Detail: "1 of\n2"})
					time.Sleep(20 * time.Second)
					test.midway(s)
					time.Sleep(20 * time.Second)
				})
				NewWithT(t).Expect(status).To(HaveSuffix(test.want))
			})
		})
	}
}

func TestAProgramsLineNamesItsTrialOnlyAmongSeveral(t *testing.T) {
	results, status := printed(func(s *screen.Screen) {
		s.Output(harness.Output{Program: "gate", Line: "alone"})
		s.Output(harness.Output{Trial: "s seed 7", Program: "gate", Line: "one of two"})
	})
	NewWithT(t).Expect([]string{results, status}).To(Equal([]string{"", "gate | alone\ns seed 7: gate | one of two\n"}))
}

func TestAPauseOffersADebuggerOnlyWhereOneCanAttach(t *testing.T) {
	g := NewWithT(t)
	scene := harness.Scene{Kubeconfig: "/my runs/kubeconfig", Processes: []harness.Process{
		{Program: "gate", PID: 41, Log: "gate.log", Hung: true},
		{Program: "manager", Pod: "web-0", PID: 42, Log: "manager.log"},
		{Program: "done", Log: "done.log"},
	}}
	_, status := printed(func(s *screen.Screen) { s.Paused(scene) })
	g.Expect(status).To(ContainSubstring(`
  export KUBECONFIG='/my runs/kubeconfig'
  gate              pid 41, past its timeout  gate.log     dlv attach 41
  manager in web-0  pid 42                    manager.log  dlv attach 42
  done              not running               done.log
`))
	g.Expect(status).NotTo(ContainSubstring("--clock real"))

	scene.Skipping = true
	_, status = printed(func(s *screen.Screen) { s.Paused(scene) })
	g.Expect(status).To(And(ContainSubstring("pid 42"), ContainSubstring("--clock real"), Not(ContainSubstring("dlv attach"))))
}

func TestNoFieldReachesTheScreenWithItsControlCharacters(t *testing.T) {
	const raw = "\x1b[2J"
	finding := []harness.Finding{{Judge: "converges", Message: raw}}
	trial := harness.Trial{
		Scenario: raw, Faults: raw, Verdict: harness.Fail, Dir: raw, Again: raw, Timeline: []harness.Moment{{Text: raw}},
		Findings: finding, Warnings: finding, Reasons: []string{raw}, Doubts: []string{raw}, Notes: []string{raw},
	}
	for name, use := range map[string]func(*screen.Screen){
		"a flaw":     func(s *screen.Screen) { s.Flaw(harness.Flaw{Trial: trial, Summary: raw, Scenario: raw}, raw) },
		"a summary":  func(s *screen.Screen) { s.Summary(&harness.Result{Shrunk: &harness.Flaw{Trial: trial}}, raw, 0) },
		"a phase":    func(s *screen.Screen) { s.Progress(harness.Progress{Phase: raw}) },
		"a line":     func(s *screen.Screen) { s.Output(harness.Output{Program: raw, Line: raw}) },
		"a pause":    func(s *screen.Screen) { s.Paused(harness.Scene{Processes: []harness.Process{{Program: raw}}}) },
		"a debugger": func(s *screen.Screen) { s.AwaitsDebugger(harness.Process{Program: raw}) },
	} {
		results, status := printed(use)
		if all := results + status; strings.Contains(all, raw) || !strings.Contains(all, `\x1b[2J`) {
			t.Errorf("%s is printed as %q", name, all)
		}
	}
}
