// @ts-check

/** @type {(id: string) => HTMLElement} */
const byID = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Run} */
const run = JSON.parse(byID("data").textContent ?? "");

/** Shows what the address asks for. Without a wish, a page with one trial or one finding opens on that. */
async function route() {
  const flaws = run.exploration?.flaws.map((flaw) => flaw.trial) ?? [];
  const failed = run.trials.filter((trial) => trial.verdict === "fail");
  let trial = [...flaws, ...run.trials].find((each) => linkTo(each) === location.hash);
  if (!location.hash && !run.gaps?.length && !run.exploration) {
    trial = run.trials.length === 1 ? run.trials[0] : failed.length === 1 && !run.report ? failed[0] : undefined;
  }
  const view = byID("view");
  view.replaceChildren();
  view.setAttribute("aria-busy", "true");
  if (trial) await showTrial(view, run, trial);
  else showOverview(view, run);
  view.setAttribute("aria-busy", "false");
  view.querySelector("h1")?.focus({ preventScroll: true });
  scrollTo(0, 0);
}

const dark = matchMedia("(prefers-color-scheme: dark)");
const repaint = () => document.querySelector("section")?.dispatchEvent(new Event("repaint"));
dark.addEventListener("change", repaint);
byID("theme").addEventListener("click", () => {
  const style = document.documentElement.style;
  style.colorScheme = (style.colorScheme ? style.colorScheme === "dark" : dark.matches) ? "light" : "dark";
  repaint();
});
byID("totals").textContent = [...Map.groupBy(run.trials, (trial) => trial.verdict)].map(([verdict, trials]) => `${trials.length} ${verdict}`).sort().join(", ");
addEventListener("hashchange", route);
route();
