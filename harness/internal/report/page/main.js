// @ts-check

/** Shows what the address asks for. */
async function route() {
  const wanted = address().get("trial");
  const trial = wanted === null ? undefined : trialAt(wanted);
  const view = byID("view");
  const place = changePlace();
  view.replaceChildren();
  view.setAttribute("aria-busy", "true");
  if (wanted !== null && !trial) {
    view.append(make("div", { class: "box inconclusive", role: "alert" }, make("p", {}, `This report has no trial ${wanted}. The link may be for another run.`)));
  }
  document.title = printable(trial ? `${verdictWord(trial).toUpperCase()} ${titleOf(trial)}` : overviewTitle()) + " · Tardy";
  if (trial) await showTrial(view, trial);
  else showOverview(view);
  view.querySelector("h1")?.focus({ preventScroll: true });
  restore(place);
  view.setAttribute("aria-busy", "false");
}

/** @type {(key: string) => Trial | undefined} */
const trialAt = (key) => [...allFlaws().map((flaw) => flaw.trial), ...run.trials].find((each) => keyOf(each) === key) ?? poolTrial(key);

/** A page with one trial or one failure opens on that. The overview goes before a trial in the history, so that Back leads to it. */
function openFirstView() {
  const failed = run.trials.filter((trial) => standingOf(trial) === "fail");
  const isPlain = !run.gaps?.length && !run.exploration;
  const only = run.trials.length === 1 ? run.trials[0] : failed.length === 1 && !run.report ? failed[0] : undefined;
  const wanted = location.hash || (isPlain && only ? linkTo(only) : "");
  if (history.state === null && wanted.startsWith("#trial=")) {
    history.replaceState(newEntry(), "", "#run");
    history.pushState(null, "", wanted);
  }
  return route();
}

const pooledCount = run.exploration?.plans?.filter((plan) => plan.pool).length;
byID("totals").textContent = totalsOf(run.trials) + (pooledCount ? `, ${pooledCount} passed in pools` : "");
addEventListener("hashchange", route);
openFirstView();
