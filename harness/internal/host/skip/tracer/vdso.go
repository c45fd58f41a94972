//go:build linux && amd64

package tracer

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// vdso is how to make the kernel's clock functions add an offset. Every process has the same image, so the tracer's own
// tells where things are.
//
// Stubs take the place of the section headers, which no loader reads, and the symbols are pointed at them. The first
// word of the stubs is the offset.
type vdso struct {
	size, stubsAt int64
	// patches holds what to write, by where.
	patches map[int64][]byte
}

func vdsoOf(pid int) int64 {
	const sysinfoHeader = 33 // AT_SYSINFO_EHDR
	entries := []byte(readProc(pid, "auxv"))
	for entry := range slices.Chunk(entries, 16) {
		if len(entry) == 16 && binary.NativeEndian.Uint64(entry) == sysinfoHeader {
			return int64(binary.NativeEndian.Uint64(entry[8:]))
		}
	}
	return 0
}

func readVDSO() (*vdso, error) {
	memory, err := os.Open("/proc/self/mem")
	if err != nil {
		return nil, err
	}
	defer memory.Close()
	image := io.NewSectionReader(memory, vdsoOf(os.Getpid()), 1<<20)
	var header elf.Header64
	err = binary.Read(image, binary.NativeEndian, &header)
	if err != nil {
		return nil, err
	}
	file, err := elf.NewFile(image)
	if err != nil {
		return nil, err
	}
	symbols, err := file.DynamicSymbols()
	if err != nil {
		return nil, err
	}
	original := slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == clockFunction })
	if original < 0 {
		return nil, errors.New("it has no " + clockFunction)
	}
	v := &vdso{size: int64(header.Shoff) + int64(header.Shnum*header.Shentsize), stubsAt: int64(header.Shoff)}
	v.patches = map[int64][]byte{v.stubsAt: stubs(int64(symbols[original].Value) - v.stubsAt)}
	for i, symbol := range symbols {
		stub, isReplaced := stubOf[strings.TrimPrefix(symbol.Name, symbolPrefix)]
		if isReplaced {
			// The list leaves out the table's first entry.
			value := int64(file.SectionByType(elf.SHT_DYNSYM).Offset) + int64(i+1)*elf.Sym64Size + int64(unsafe.Offsetof(elf.Sym64{}.Value))
			v.patches[value] = binary.NativeEndian.AppendUint64(nil, uint64(v.stubsAt+stub))
		}
	}
	return v, nil
}

// patchClocks comes between an exec and the program's first instruction, and so before it looks the symbols up.
func (t *tracer) patchClocks(th *thread) {
	p := th.process
	p.vdso = 0
	c := callOf(th)
	if c == nil || p.isLost {
		return
	}
	if !c.isNative() {
		t.cannotFollow(p, "is built for another processor")
		return
	}
	p.vdso = vdsoOf(p.id)
	for at, content := range t.vdso.patches {
		_, err := p.memory.writeAt(content, p.vdso+at)
		if errors.Is(err, unix.EIO) {
			t.cannotFollow(p, "has clock functions that this kernel does not let Tardy change")
		}
	}
	t.tellOffset(p)
}

func (t *tracer) tellOffset(p *process) {
	if p.vdso != 0 {
		p.store(uint64(p.vdso+t.vdso.stubsAt), int64(t.page.Offset()))
	}
}
