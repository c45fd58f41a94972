package preflight

import (
	"bufio"
	"bytes"
	"debug/macho"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/host/assets"
	"github.com/tardy/tardy/harness/internal/host/container"
	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/scenario"
)

// leadingPath matches a shell line that starts with a plain path.
var leadingPath = regexp.MustCompile(`^\s*(\.{0,2}/[\w./-]+)(\s|$)`)

func checkCommands(p *plan.Plan) error {
	var problems []error
	p.EachProgram(func(path, programName string, spec scenario.Program) {
		key := ".run"
		if p.Roles()[programName] == plan.Test {
			key = ".test"
		}
		if spec.InCluster && container.CanMount() != nil {
			problems = append(problems, p.Errorf(path+".inCluster", "%v. Remove inCluster, give each mount a relative at, and pass the program "+
				"flags for those folders under ${mounts} and for its leader election's namespace; tardy init writes them", container.CanMount()))
		}
		if spec.Run.Shell == input.InProcess {
			problems = append(problems, p.Errorf(path+key, "this program was a function in a Go test; run that test again, with the same seed"))
		}
		info, err := os.Stat(p.FolderOf(spec))
		if err != nil || !info.IsDir() {
			problems = append(problems, p.Errorf(path+".dir", "there is no folder %s", p.Path(spec.Dir)))
		}
		problems = append(problems, checkScripts(p, spec))
		var name string
		match := leadingPath.FindStringSubmatch(spec.Run.Shell)
		if match != nil {
			name = match[1]
		} else if len(spec.Run.Argv) > 0 {
			name = spec.Run.Argv[0]
		}
		_, ownPath := spec.Env["PATH"]
		if name == "" || name == assets.Kubectl || strings.Contains(name, "${") || ownPath {
			return
		}
		_, err = process.Find(name, p.FolderOf(spec), os.Getenv("PATH"))
		if err != nil {
			problems = append(problems, p.Errorf(path+key, "%v", err))
		}
	})
	return errors.Join(problems...)
}

// checkLinux refuses a Mac's own executable, whose failure to start in a pod or in Tardy's container would look like a finding.
func checkLinux(path string) error {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // or a named pipe would wait for its writer
	if err != nil {
		return nil // the command may make the file before it runs it
	}
	defer file.Close()
	_, notThin := macho.NewFile(file)
	_, notUniversal := macho.NewFatFile(file)
	if notThin == nil || notUniversal == nil {
		return input.Position{File: path}.Errorf("this is an executable for macOS, and would have to run on Linux; build it with GOOS=linux, or for an image give go:FOLDER")
	}
	return nil
}

// A script is run by its path at the start of a command, or by a shell.
const commandStart = `(?m)(?:^|[;&|(]|\b(?:if|then|else|do|until|while|exec)\s|!\s)\s*`

var (
	runDirectly = regexp.MustCompile(commandStart + `["']?(\.{0,2}[\w.-]*/[\w./-]+)`)
	runByShell  = regexp.MustCompile(commandStart + `(?:\.|source|(?:\S*/)?(?:ba|da|k|z)?sh)\s+(?:-[a-bd-z]+\s+)*["']?([\w./][\w./-]*)`)
)

// checkScripts refuses a script that cannot run because of its line endings, which would look like a finding.
func checkScripts(p *plan.Plan, spec scenario.Program) error {
	command := spec.Run
	line := command.Shell
	if isShellLine(command.Argv) {
		line = command.Argv[len(command.Argv)-1]
	}
	var problems []error
	check := func(path string, byShell bool) {
		if !filepath.IsAbs(path) {
			path = filepath.Join(spec.Dir, path)
		}
		problems = append(problems, checkLineEndings(p.Path(path), byShell))
		if runtime.GOOS == "linux" {
			problems = append(problems, checkLinux(p.Path(path)))
		}
	}
	for _, match := range runDirectly.FindAllStringSubmatch(line, -1) {
		check(match[1], false)
	}
	for _, match := range runByShell.FindAllStringSubmatch(line, -1) {
		check(match[1], true)
	}
	if line == "" && len(command.Argv) > 0 && strings.Contains(command.Argv[0], "/") {
		check(command.Argv[0], false)
	}
	if line == "" && isShell(command.Argv) {
		script := slices.IndexFunc(command.Argv[1:], func(word string) bool { return !strings.HasPrefix(word, "-") })
		if script >= 0 {
			check(command.Argv[1+script], true)
		}
	}
	return errors.Join(problems...)
}

func isShell(argv []string) bool {
	return len(argv) > 0 && slices.Contains([]string{"sh", "bash", "dash", "ksh", "zsh"}, filepath.Base(argv[0]))
}

// isShellLine reports whether the arguments give a shell a line to run, as in sh -c LINE.
func isShellLine(argv []string) bool { return isShell(argv) && slices.Contains(argv, "-c") }

func checkLineEndings(path string, byShell bool) error {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil // the command may make the file before it runs it
	}
	file, err := os.Open(path)
	if err != nil {
		return nil // a binary need not be readable
	}
	defer file.Close()
	first, _ := bufio.NewReader(file).ReadSlice('\n')
	// Without a #! line an executable text file goes to the shell too.
	isScript := byShell || info.Mode()&0o111 != 0 && utf8.Valid(first)
	if isScript && bytes.HasSuffix(first, []byte("\r\n")) {
		return input.Position{File: path, Line: 1}.Errorf("the script has Windows line endings (CRLF), with which it cannot run; save it with LF")
	}
	return nil
}
