package e2e_test

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// page is a report in headless Chromium. Its test fails if it throws an error or asks the network for anything.
type page struct{ ctx context.Context }

const laneHeight = 42

func openPage(path, fragment string) page {
	GinkgoHelper()
	browsers := slices.DeleteFunc([]string{"chromium", "chromium-browser", "google-chrome"}, func(name string) bool {
		_, err := exec.LookPath(name)
		return err != nil
	})
	if len(browsers) == 0 {
		skipLoudly(CurrentSpecReport().FullText(), "Chromium is not on PATH")
	}
	allocator, stopBrowser := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(browsers[0]), chromedp.NoSandbox, chromedp.WindowSize(1280, 1000), chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))...)
	DeferCleanup(stopBrowser)
	ctx, closeTab := chromedp.NewContext(allocator)
	DeferCleanup(closeTab)
	troubles := make(chan string, 100)
	Expect(chromedp.Listen(ctx, func(event any) {
		thrown, ok := event.(*runtime.EventExceptionThrown)
		if ok {
			troubles <- fmt.Sprintf("%s %+v", thrown.ExceptionDetails.Text, thrown.ExceptionDetails.Exception)
		} else if asked, ok := event.(*network.EventRequestWillBeSent); ok && strings.HasPrefix(asked.Request.URL, "http") {
			troubles <- asked.Request.URL
		}
	})).To(Succeed())
	DeferCleanup(func() { Expect(troubles).NotTo(Receive()) })
	p := page{ctx}
	p.do(chromedp.Navigate("file://" + path + fragment))
	Eventually(p.value).WithArguments(`String(document.querySelector("main").ariaBusy)`).Should(Equal("false"))
	return p
}

func (p page) do(actions ...chromedp.Action[chromedp.Void]) {
	GinkgoHelper()
	Expect(chromedp.Do(p.ctx, actions...)).To(Succeed())
}

func (p page) value(expression string) string {
	GinkgoHelper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[string](expression))
	Expect(err).NotTo(HaveOccurred())
	return value
}

func (p page) text(selector string) string {
	GinkgoHelper()
	return p.value(fmt.Sprintf("document.querySelector(%q)?.textContent ?? ''", selector))
}

func (p page) inView() int {
	GinkgoHelper()
	count, err := strconv.Atoi(strings.Fields(p.text("#count"))[0])
	Expect(err).NotTo(HaveOccurred())
	return count
}

func (p page) resize(width int64) {
	GinkgoHelper()
	Expect(chromedp.Call(p.ctx, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{Width: width, Height: 900, DeviceScaleFactor: 1})).Error().To(Succeed())
}

// follow clicks a link, and waits for the view that it leads to.
func (p page) follow(selector string) {
	GinkgoHelper()
	p.navigate(chromedp.Click(chromedp.CSS(selector)))
}

func (p page) back() {
	GinkgoHelper()
	p.navigate(chromedp.Evaluate[chromedp.Void]("history.back()"))
}

func (p page) navigate(action chromedp.Action[chromedp.Void]) {
	GinkgoHelper()
	p.value(`document.querySelector("main").ariaBusy = "true"`)
	p.do(action)
	Eventually(p.value).WithArguments(`String(document.querySelector("main").ariaBusy)`).Should(Equal("false"))
}

// fits reports whether nothing reaches past a screen of 400 px.
func (p page) fits() bool {
	GinkgoHelper()
	p.resize(400)
	defer p.resize(1280)
	return p.value("String(document.documentElement.scrollWidth <= 400)") == "true"
}

func (p page) reload() {
	GinkgoHelper()
	p.do(chromedp.Reload())
	Eventually(p.value).WithArguments(`String(document.querySelector("main").ariaBusy)`).Should(Equal("false"))
}

var _ = Describe("report.html", Label("page"), func() {
	saved := func() string { return filepath.Join(do(root, "report", "e2e/testdata/format-1").out, "report.html") }
	trial := func(name string) page {
		GinkgoHelper()
		p := openPage(saved(), "")
		p.do(chromedp.Focus(chromedp.CSS(fmt.Sprintf(`a.cell[aria-label^=%q]`, name))), chromedp.KeyEvent(kb.Enter))
		Eventually(p.text).WithArguments("#count").ShouldNot(BeEmpty())
		return p
	}

	It("tells for flawed incident 3 what was late, which request hit it, and that nothing retried", func() {
		p := trial("unserved-authorization-api")
		Expect(p.text(".chain")).To(MatchRegexp(`authorization.openshift.io/v1 is registered and not served.*` +
			`applier: create rolebindings/demo/console -> 403.*\(one of 4 such\).*is served.*applier does not try to create rolebindings/demo/console again in the 7\.\ds until the trial ends`))
		Expect(p.text("#details")).To(ContainSubstring("error that mattered"))
	})

	It("tells for incident 5 that the errors were recovered from, and that the restart was harmless", func() {
		p := trial("late-target-namespace")
		Expect(p.text(".chain")).To(And(ContainSubstring("asks again later, and gets through"),
			ContainSubstring("syncer exits 255 and is restarted, which is harmless: its mounted certificate appeared")))
	})

	It("zooms, filters and selects by keyboard, and selects by a click", func() {
		p := trial("unserved-authorization-api")
		all := p.inView()
		opening := p.text("#details")
		p.do(chromedp.Focus(chromedp.CSS("canvas")), chromedp.KeyEvent("+++"+kb.ArrowRight))
		Expect(p.inView()).To(BeNumerically("<", all))
		Expect(p.text("#details")).NotTo(Equal(opening))
		p.do(chromedp.KeyEvent("0"), chromedp.SendKeys(chromedp.CSS("input[type=search]"), "registered and not"))
		Expect(p.inView()).To(Equal(1))
		p.do(chromedp.Focus(chromedp.CSS("canvas")), chromedp.KeyEvent("++++++++"))
		Expect(p.inView()).To(Equal(1), "a zoom keeps the match")
		p.do(chromedp.KeyEvent("0"))
		at, err := chromedp.Run(p.ctx, chromedp.Evaluate[[2]float64](`{ const box = document.querySelector("canvas").getBoundingClientRect(); [box.x + 290, box.y + 43] }`))
		Expect(err).NotTo(HaveOccurred())
		p.do(chromedp.MouseClickXY(at[0], at[1]+laneHeight))
		Expect(p.text("#details")).To(HavePrefix("Click a mark"))
		p.do(chromedp.MouseClickXY(at[0], at[1]))
		Expect(p.text("#details")).To(ContainSubstring("fault is on"))
	})

	It("keeps the selection, the filters and the zoom in its address, and goes back to the overview", func() {
		p := trial("unserved-authorization-api")
		p.value(`{ const only = document.querySelector("select"); only.value = "log:applier"; only.dispatchEvent(new Event("input", {bubbles: true})); "" }`)
		p.do(chromedp.SendKeys(chromedp.CSS("input[type=search]"), "attempt"), chromedp.Focus(chromedp.CSS(".rows")), chromedp.KeyEvent(kb.End))
		p.do(chromedp.Focus(chromedp.CSS("canvas")), chromedp.KeyEvent("+++"))
		shown := func() []string { return []string{p.text("#details"), p.text("#count"), p.text(".rows")} }
		before := shown()
		Expect(before[0]).To(MatchRegexp(`(?s)^applier, .*log line.*attempt`))
		Eventually(p.value).WithArguments("pendingAddress").Should(BeEmpty())
		p.reload()
		Expect(shown()).To(Equal(before))
		p.value(`history.back(); ""`)
		Eventually(p.text).WithArguments("h1").Should(Equal("A merge of 2 runs"))
	})

	It("leads to a program's log, says which filters are on, and goes back to where it was", func() {
		p := trial("unserved-authorization-api")
		Expect(p.value("document.title")).To(Equal("FAIL unserved-authorization-api, seed 7 · Tardy"))
		Expect(p.text(".filtered")).To(BeEmpty())
		all := p.inView()
		p.do(chromedp.Click(chromedp.CSS(".legend input")))
		filtered := p.text(".filtered")
		Expect(filtered).To(ContainSubstring("without error that mattered"))
		p.follow("#logs a")
		Expect(p.text(".filtered")).To(ContainSubstring("the log of "))
		Expect(p.text("#details")).To(ContainSubstring("log line"))
		p.back()
		Expect(p.text(".filtered")).To(Equal(filtered))
		p.do(chromedp.Click(chromedp.CSS(".filtered button")))
		Expect(p.text(".filtered")).To(BeEmpty())
		Expect(p.inView()).To(Equal(all))
		p.back()
		Expect(p.value("document.title")).To(Equal("A merge of 2 runs · Tardy"))
	})

	It("says so when a link is to a trial that it does not have", func() {
		Expect(openPage(saved(), "#trial=elsewhere").text("[role=alert]")).To(ContainSubstring("has no trial elsewhere"))
	})

	It("has a command alone in its block, and a colour for each entry of the legend", func() {
		p := trial("unserved-authorization-api")
		p.do(chromedp.Click(chromedp.CSS(".copyable button")))
		Eventually(p.value).WithArguments("getSelection().toString()").Should(MatchRegexp(`^tardy run .*flawed$`))
		colours := strings.Split(p.value(`[...new Map(Object.values(looks).map((look) => [look.label, look.colour])).values()]
			.map((name) => getComputedStyle(document.body).getPropertyValue("--" + name)).join(";")`), ";")
		Expect(colours).NotTo(ContainElement(""))
		Expect(slices.Compact(slices.Sorted(slices.Values(colours)))).To(HaveLen(len(colours)))
	})

	It("fits a narrow screen, with most of its width for the log", func() {
		p := trial("unserved-authorization-api")
		p.resize(400)
		Eventually(p.value).WithArguments(`String(document.documentElement.scrollWidth <= 400 && document.querySelector(".what").clientWidth > 300)`).Should(Equal("true"))
	})

	It("follows the system's theme, and remembers a switch", func() {
		p := openPage(saved(), "")
		const paper = "getComputedStyle(document.body).backgroundColor"
		dark := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}}}
		Expect(chromedp.Call(p.ctx, emulation.SetEmulatedMedia, dark)).Error().To(Succeed())
		Expect(p.value(paper)).To(Equal("rgb(20, 23, 28)"))
		p.do(chromedp.Click(chromedp.CSS("#theme")))
		Expect(p.value(paper)).To(Equal("rgb(255, 255, 255)"))
		p.reload()
		Expect(p.value(paper)).To(Equal("rgb(255, 255, 255)"))
	})

	It("opens on the one trial of a run, with 100,000 events", func() {
		o := run(folder(map[string]string{"s.yaml": header("s") + "steps: [{run: seq 50000}, {run: seq 50000; exit 1}]"}), ".")
		p := openPage(filepath.Join(o.out, "report.html"), "")
		AddReportEntry("ms to open", p.value("performance.now().toFixed()"))
		Expect(p.inView()).To(BeNumerically(">", 100_000))
		began := time.Now()
		p.do(chromedp.Focus(chromedp.CSS("canvas")), chromedp.KeyEvent("+-+-+-+-+0"))
		AddReportEntry("ms for each zoom", time.Since(began).Milliseconds()/10)
		p.do(chromedp.Focus(chromedp.CSS(".rows")), chromedp.KeyEvent(kb.End))
		Expect(p.text(".rows")).To(ContainSubstring("50000"), "the list scrolls to the selected row")
		p.do(chromedp.SendKeys(chromedp.CSS("input[type=search]"), "49999"))
		Expect(p.inView()).To(Equal(2))
		p.value(`history.back(); ""`)
		Eventually(p.text).WithArguments("h1").Should(Equal("A run of 1 trial"))
	})
})
