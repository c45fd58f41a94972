package preflight_test

import (
	"debug/macho"
	"encoding/binary"
	"runtime"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/plan/plantest"
	"github.com/tardy/tardy/harness/internal/plan/preflight"
)

func TestAMacsExecutableIsRefusedWhereItWouldRunOnLinux(t *testing.T) {
	thin, _ := binary.Append(nil, binary.LittleEndian, macho.FileHeader{Magic: macho.Magic64, Cpu: macho.CpuArm64, Type: macho.TypeExec})
	thin = append(thin, 0, 0, 0, 0)
	universal, _ := binary.Append(nil, binary.BigEndian, []uint32{macho.MagicFat, 1, uint32(macho.CpuArm64), 0, 28, uint32(len(thin)), 0})
	files := map[string]string{
		"bin/thin": string(thin), "bin/universal": string(universal) + string(thin), "bin/script": "#!/bin/sh\n",
		"bin/class": "\xca\xfe\xba\xbe\x00\x00\x00\x41", // Java's files begin as a universal executable does
	}
	onLinux := runtime.GOOS == "linux"
	for body, refused := range map[string]bool{
		"images: {app: ./bin/thin}": true, "images: {app: ./bin/universal}": true, "images: {app: ./bin/script}": false, "images: {app: ./bin/class}": false,
		"steps: [{run: [bin/thin]}]": onLinux, "steps: [{run: 'true && bin/thin --wait'}]": onLinux, "steps: [{run: 'cat bin/thin'}]": false,
	} {
		_, err := preflight.Prepare(plantest.Draw(t, body, files))
		if refused != (input.IsError(err) && strings.Contains(err.Error(), "executable for macOS")) {
			t.Errorf("%s gives %v", body, err)
		}
	}
}
