package process

import (
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"syscall"
)

// The script keeps a list of process groups, and kills them when its input ends, which the kernel sees to however
// Tardy dies. Pdeathsig would not do: it is per thread, and macOS lacks it.
const watchdogScript = `
groups=' '
while read -r action group; do
  case $action in
    watch) groups="$groups$group " ;;
    forget) groups="${groups%% $group *} ${groups#* $group }" ;;
    remove) set -- "$@" "$group" ;;
  esac
done
for group in $groups; do kill -s KILL -- "-$group"; done
rm -rf -- "$@"
`

type watchdog struct{ input io.Writer }

var theWatchdog = sync.OnceValues(func() (watchdog, error) {
	cmd := exec.Command("/bin/sh", "-c", watchdogScript, "tardy-watchdog")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Dir = "/"
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return watchdog{}, fmt.Errorf("cannot start the watchdog that cleans up after Tardy: %w", err)
	}
	return watchdog{input}, nil
})

func (w watchdog) watch(group int)  { _, _ = fmt.Fprintln(w.input, "watch", group) }
func (w watchdog) forget(group int) { _, _ = fmt.Fprintln(w.input, "forget", group) }

// KillAtExit has a process group killed when this process ends, unless the returned function has been called.
func KillAtExit(group int) (forget func()) {
	w, err := theWatchdog()
	if err != nil {
		return func() {}
	}
	w.watch(group)
	return func() { w.forget(group) }
}

// RemoveAtExit has a folder removed once this process and its children have ended.
func RemoveAtExit(folder string) {
	w, err := theWatchdog()
	if err == nil && !strings.Contains(folder, "\n") {
		_, _ = fmt.Fprintln(w.input, "remove", folder)
	}
}
