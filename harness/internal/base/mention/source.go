package mention

import (
	"regexp"
	"slices"
	"strings"
)

var (
	placed      = regexp.MustCompile(`^\S+\.\w+:\d+$`)
	goPlace     = regexp.MustCompile(`\S+\.(go|s):\d+`)
	goFrame     = regexp.MustCompile(`(?m)^\s*(\S.*)\n\s+(\S+\.(?:go|s):\d+)`)
	pythonPlace = regexp.MustCompile(`^\s+File "([^"<]+)", line (\d+)`)
	// inLibrary matches the files of other modules and packages, and ofGo the functions of Go's own library that call a program's.
	inLibrary = regexp.MustCompile(`@v\d|(^|/)vendor/|/lib/python\d|-packages/`)
	ofGo      = regexp.MustCompile(`^(created by )?(runtime|reflect|sync|testing|log|net|internal|panic)[./(]`)
)

// goSource returns the innermost place of a stack that is in the program's own code, or "".
func goSource(stack string) string {
	// The first goroutine is the one that crashed, and what recovered from a panic stands above the call of panic.
	stack, _, _ = strings.Cut(stack[max(0, strings.Index(stack, "[running]:")):], "\n\ngoroutine ")
	source := ""
	for _, frame := range goFrame.FindAllStringSubmatch(stack, -1) {
		switch {
		case strings.HasPrefix(frame[1], "panic("):
			source = ""
		case source == "" && !ofGo.MatchString(frame[1]) && !inLibrary.MatchString(frame[2]):
			source = shortPlace(frame[2])
		}
	}
	return source
}

// pythonSource is goSource for a traceback, which has the innermost call last.
func pythonSource(traceback []string) string {
	for _, line := range slices.Backward(traceback) {
		frame := pythonPlace.FindStringSubmatch(line)
		if frame != nil && !inLibrary.MatchString(frame[1]) {
			return shortPlace(frame[1] + ":" + frame[2])
		}
	}
	return ""
}

// shortPlace keeps the file and its folder. The rest of the path is that of the machine which built the program.
func shortPlace(place string) string {
	parts := strings.Split(strings.TrimPrefix(place, "/"), "/")
	return strings.Join(parts[max(0, len(parts)-2):], "/")
}
