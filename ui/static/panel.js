// What every page does in the browser. The other end is ui/frame.py.

function skipToPage() {
  const main = document.querySelector("main");
  main.tabIndex = -1;
  main.focus();
}

// NiceGUI reloads when a connection times out, which strands a phone on an error page while the device boots.
// Here a page keeps trying, and reloads only once a server has answered that it does not know the page.
addEventListener("load", () =>
  window.socket.once("disconnect", () => {
    socket.off("connect_error");
    socket.on("connect_error", () => socket.active || location.reload());
  }),
);

addEventListener("beforeunload", (event) => document.querySelector("[data-unsaved]") && event.preventDefault());
