// The same view with no WebGL: each voxel is a square, written straight into pixels with a depth buffer.

const MOST_SHARP_WHILE_MOVING = 60_000; // more voxels than this move at half the resolution
const COVER = 1.2; // a cube seen from an angle is wider than its side

export function flatPainter(canvas) {
  const context = canvas.getContext("2d");
  let image, pixels, depths;

  function paint({ count, size, points, colours }, { eye, right, down, ahead, focal, near }, moving) {
    const shrink = moving && count > MOST_SHARP_WHILE_MOVING ? 2 : 1;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.ceil(side / shrink));
    if (image?.width != width || image?.height != height) {
      Object.assign(canvas, { width, height });
      image = context.createImageData(width, height);
      [pixels, depths] = [new Uint32Array(image.data.buffer), new Float32Array(width * height)];
    }
    pixels.fill(0);
    depths.fill(Infinity);
    const [[ex, ey, ez], [rx, ry, rz], [dx, dy, dz], [ax, ay, az]] = [eye, right, down, ahead];
    for (let at = 0; at < 3 * count; at += 3) {
      const x = points[at] - ex, y = points[at + 1] - ey, z = points[at + 2] - ez;
      const depth = x * ax + y * ay + z * az;
      if (depth < near) continue;
      const scale = (focal * height) / depth;
      const reach = Math.max(0.5, (COVER * size * scale) / 2);
      const column = width / 2 + (x * rx + y * ry + z * rz) * scale + 0.5;
      const row = height / 2 + (x * dx + y * dy + z * dz) * scale + 0.5;
      const left = Math.max(0, column - reach) | 0, end = Math.min(width, column + reach) | 0;
      const top = Math.max(0, row - reach) | 0, bottom = Math.min(height, row + reach) | 0;
      if (left >= end) continue;
      const colour = 0xff000000 | (colours[at + 2] << 16) | (colours[at + 1] << 8) | colours[at];
      for (let line = top * width; line < bottom * width; line += width) {
        for (let pixel = line + left; pixel < line + end; pixel++) {
          if (depth < depths[pixel]) {
            depths[pixel] = depth;
            pixels[pixel] = colour;
          }
        }
      }
    }
    context.putImageData(image, 0, 0);
  }

  const clear = () => context.clearRect(0, 0, canvas.width, canvas.height);
  return { name: "2D canvas", paint, clear, close: clear };
}
