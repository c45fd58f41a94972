package process

import (
	"fmt"
	"os"
	"regexp"
	"strings"
)

var traced = regexp.MustCompile(`(?m)^TracerPid:\s*[1-9]`)

// IsDebugged reports whether a debugger has attached to the process. Only Linux tells.
func IsDebugged(pid int) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // one that has ended has none
	return traced.Match(status)
}

// AttachingNeeds says what has to be done before this user's debugger can attach to a process, or is "".
func AttachingNeeds() string {
	scope, err := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	if err != nil || strings.TrimSpace(string(scope)) == "0" || os.Geteuid() == 0 {
		return ""
	}
	return "sudo sysctl -w kernel.yama.ptrace_scope=0"
}
