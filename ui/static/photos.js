// Photos that are picked or dropped go to POST /api/photos as bytes, with whatever has been typed.

async function sendPhotos(files) {
  const typed = document.querySelector("[data-photo-question]").value;
  const form = new FormData();
  form.append("text", typed);
  for (const file of files) form.append("image", file);
  emitEvent("photos_sent");
  try {
    const response = await fetch("/api/photos", { method: "POST", body: form });
    if (!response.ok) emitEvent("photos_refused", (await response.json()).detail, typed);
  } catch {
    emitEvent("photos_refused", "That could not be sent; it may be a folder, or far too large.", typed);
  }
}

function pickPhotos() {
  const input = document.createElement("input");
  Object.assign(input, { type: "file", multiple: true, accept: "image/png,image/jpeg,image/webp" });
  input.onchange = () => input.files.length && sendPhotos(input.files);
  input.click();
}

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") sendPhotos(event.dataTransfer.files);
  });
}
