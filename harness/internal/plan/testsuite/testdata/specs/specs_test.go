package specs

import (
	"fmt"
	"testing"

	. "github.com/onsi/ginkgo/v2"
)

func TestSpecs(t *testing.T) { RunSpecs(t, "A suite") }

func says(text string) func() { return func() { fmt.Println("ran", text) } }

var _ = Describe("a [site]", func() {
	It("starts", says("start"))
	It("starts again", says("again"))
	It("is slow", Label("slow"), says("slow"))
	PIt("is pending", says("pending"))
})

var _ = Describe("an upgrade", func() {
	It("is refused", says("refusal"))
	Context("in steps",
		Ordered, func() {
			It("installs", says("install"))
			It("upgrades", says("upgrade"))
		})
})
