package screen_test

import (
	"fmt"
	"io"
	"os"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/tardy/tardy/cmd/tardy/internal/screen"
	"github.com/tardy/tardy/harness"
)

// terminal returns a new pseudo-terminal, and a function that closes it and returns what was written to it.
func terminal(t *testing.T, columns uint16) (*os.File, func() string) {
	g := NewWithT(t)
	t.Setenv("TERM", "xterm")
	t.Setenv("NO_COLOR", "")
	reader, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { reader.Close() })
	g.Expect(unix.IoctlSetPointerInt(int(reader.Fd()), unix.TIOCSPTLCK, 0)).To(Succeed())
	number, err := unix.IoctlGetInt(int(reader.Fd()), unix.TIOCGPTN)
	g.Expect(err).NotTo(HaveOccurred())
	writer, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(term.MakeRaw(int(writer.Fd()))).Error().To(Succeed()) // or each \n would gain a \r
	g.Expect(unix.IoctlSetWinsize(int(writer.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: columns})).To(Succeed())
	return writer, func() string {
		writer.Close()
		written, err := io.ReadAll(reader)
		g.Expect(err).To(MatchError(unix.EIO), "which is how a terminal ends")
		return string(written)
	}
}

func TestATerminalGetsColourUnlessTheUserDeclines(t *testing.T) {
	for _, test := range []struct{ variable, value, want string }{
		{"NO_COLOR", "", "\x1b[1;31mFAIL\x1b[0m s"},
		{"NO_COLOR", "1", "FAIL s"},
		{"TERM", "dumb", "FAIL s"},
	} {
		results, written := terminal(t, 80)
		t.Setenv(test.variable, test.value)
		s := screen.New(results, io.Discard)
		s.Trial(harness.Trial{Scenario: "s", Verdict: harness.Fail}, "", false)
		s.Close()
		NewWithT(t).Expect(written()).To(HavePrefix(test.want), "with %s=%s", test.variable, test.value)
	}
}

func TestResultsInAFileGetNoColourThoughTheStatusIsOnATerminal(t *testing.T) {
	g := NewWithT(t)
	status, written := terminal(t, 80)
	results, err := os.CreateTemp(t.TempDir(), "")
	g.Expect(err).NotTo(HaveOccurred())
	defer results.Close()
	s := screen.New(results, status)
	s.Trial(harness.Trial{Scenario: "s", Verdict: harness.Fail}, "", false)
	s.Close()
	g.Expect(os.ReadFile(results.Name())).To(HavePrefix("FAIL s"))
	g.Expect(written()).To(BeEmpty())
}

func TestTheLiveLineFitsTheTerminalAndMakesWayForWhatStays(t *testing.T) {
	status, written := terminal(t, 24)
	synctest.Test(t, func(*testing.T) {
		s := screen.New(io.Discard, status)
		s.Progress(harness.Progress{Phase: "starting", Detail: "far more than there is room for"})
		time.Sleep(120 * time.Millisecond)
		s.Progress(harness.Progress{Phase: "running"})
		s.Output(harness.Output{Program: "gate", Line: "hello"})
		s.Close()
	})
	const erase = "\r\x1b[2K"
	NewWithT(t).Expect(written()).To(Equal(erase + "⠙ starting, 0s: far mor" + erase + "starting (0.1s)\n" + erase + "gate | hello\n⠹ running, 0s" + erase))
}
