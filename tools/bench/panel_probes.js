// Runs in each page before its own scripts, for tools/bench/panel.py.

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
