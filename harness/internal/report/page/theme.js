// @ts-check

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const repaint = () => document.querySelector("section")?.dispatchEvent(new Event("repaint"));

/**
 * Uses the browser's storage, and does without where that is forbidden.
 * @param {(storage: Storage) => void} use
 */
function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    // The theme then lasts until the page is closed.
  }
}

function switchTheme() {
  const style = document.documentElement.style;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : systemIsDark.matches;
  style.colorScheme = isDark ? "light" : "dark";
  withStorage((storage) => storage.setItem("tardy-theme", style.colorScheme));
  repaint();
}

withStorage((storage) => (document.documentElement.style.colorScheme = storage.getItem("tardy-theme") ?? ""));
systemIsDark.addEventListener("change", repaint);
byID("theme").addEventListener("click", switchTheme);
