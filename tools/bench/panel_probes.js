// Runs in each page before its own scripts, for the benchmarks that time pages.

const REST_MS = 900;
const WHOLE = 0.95;

// When the page first had nearly all the elements that it came to rest with, and was not loading.
window.timeReady = () =>
  new Promise((resolve) => {
    const sizes = [];
    const timer = setInterval(() => {
      if (!document.querySelector("[data-drawn]") || document.querySelector("main").textContent.includes("Loading…")) return;
      const [at, size] = [performance.now(), document.getElementsByTagName("*").length];
      sizes.push({ at, size });
      const first = sizes.find((each) => each.size >= WHOLE * size);
      if (at - first.at > REST_MS) {
        clearInterval(timer);
        resolve(first.at);
      }
    }, 20);
  });

// That time, and the longest stretch before it in which the page showed no progress.
window.timeWait = async () => {
  const changes = [{ at: 0, shown: false }];
  const timer = setInterval(() => {
    const loading = document.body && getComputedStyle(document.body, "::before").animationName === "progress";
    const shown = Boolean(loading || document.querySelector(".progress") || document.querySelector("main")?.textContent.includes("Loading…"));
    if (shown !== changes.at(-1).shown) changes.push({ at: performance.now(), shown });
  }, 20);
  const ready = await timeReady();
  clearInterval(timer);
  const silences = changes.map(({ at, shown }, n) => (shown ? 0 : Math.min(changes[n + 1]?.at ?? ready, ready) - at));
  return [ready, Math.max(...silences)];
};

// From the tick in which a node's status changed to the end of the frame that drew it.
window.timeStatusChanges = (seconds) =>
  new Promise((resolve) => {
    const root = document.querySelector(".debugger");
    const { model } = getElement(Number(root.id.slice(1)));
    const delays = [];
    new MutationObserver((changes) => {
      const times = changes.map(({ target }) => 1000 * (model.node(target.dataset.id).since + model.live.wallAhead));
      requestAnimationFrame(() => setTimeout(() => delays.push(...times.map((time) => Date.now() - time))));
    }).observe(root, { subtree: true, attributeFilter: ["data-status"] });
    setTimeout(() => resolve(delays), 1000 * seconds);
  });
