// Dragging over a picture, by mouse or finger. `emit` gets left, top, right and bottom, as shares of it.

function dragZone(start, emit) {
  const canvas = start.currentTarget;
  const outline = canvas.querySelector(".chosen");
  const picture = canvas.getBoundingClientRect();
  const share = (pixels, of) => Math.round(100 * Math.min(1, Math.max(0, pixels / of))) / 100;
  const ends = (one, other, edge, size) => [share(one - edge, size), share(other - edge, size)].sort();
  let box;

  canvas.setPointerCapture(start.pointerId);
  canvas.onpointermove = (now) => {
    const [left, right] = ends(start.clientX, now.clientX, picture.left, picture.width);
    const [top, bottom] = ends(start.clientY, now.clientY, picture.top, picture.height);
    if (left === right || top === bottom) return;
    box = [left, top, right, bottom];
    for (const [side, value] of Object.entries({ left, top, width: right - left, height: bottom - top })) {
      outline.style[side] = `${100 * value}%`;
    }
  };
  canvas.onlostpointercapture = () => {
    canvas.onpointermove = null;
    if (box) emit(box);
  };
}
