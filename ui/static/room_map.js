// The 3D view of ui/room_map.py. It draws only when something has changed. Axes are the map's, as seen from
// the device: x right, y down, z ahead.

import { flatPainter } from "/static/room_map_flat.js";
import { webglPainter } from "/static/room_map_webgl.js";

const RADIANS_PER_PIXEL = 0.005;
const REST_MS = 150;
const ARROWS = { ArrowLeft: [-30, 0], ArrowRight: [30, 0], ArrowUp: [0, -30], ArrowDown: [0, 30] };
const VERTEX_BYTES = 15;

const within = (least, value, most) => Math.max(least, Math.min(most, value));

function readPly(buffer) {
  const [header] = new TextDecoder("latin1").decode(buffer.slice(0, 1000)).match(/^[^]*?end_header\n/);
  const numbers = (name) => header.match(`${name} (.*)`)[1].split(" ").map(Number);
  const [[count], [size], home] = ["element vertex", "voxel_metres", "home_pose"].map(numbers);
  // The grid's axes as the device sees them. A recording's may lie at any angle.
  const axes = [0, 4, 8].flatMap((row) => home.slice(row, row + 3));
  const rows = new DataView(buffer, header.length);
  const [points, colours] = [new Float32Array(3 * count), new Uint8Array(3 * count)];
  const [least, most] = [[0, 0, 0], [0, 0, 0]];
  for (let voxel = 0, at = 0; voxel < count; voxel++, at += VERTEX_BYTES) {
    const x = rows.getFloat32(at, true) - home[3];
    const y = rows.getFloat32(at + 4, true) - home[7];
    const z = rows.getFloat32(at + 8, true) - home[11];
    for (let axis = 0; axis < 3; axis++) {
      const value = (points[3 * voxel + axis] = x * axes[axis] + y * axes[3 + axis] + z * axes[6 + axis]);
      least[axis] = Math.min(least[axis], value);
      most[axis] = Math.max(most[axis], value);
      colours[3 * voxel + axis] = rows.getUint8(at + 12 + axis);
    }
  }
  const centre = least.map((low, axis) => (low + most[axis]) / 2);
  const radius = Math.max(size, Math.hypot(...most.map((high, axis) => high - centre[axis])));
  return { count, size, axes, points, colours, centre, radius };
}

export default {
  template: `
    <div class="room-map">
      <canvas ref="canvas" tabindex="0" role="application"
        aria-label="The map. Dragging or the arrow keys turn it; the wheel, plus and minus zoom; zero resets."
        @pointerdown="press" @pointermove="move" @pointerup="release" @pointercancel="release"
        @wheel.prevent="zoom(Math.exp(-$event.deltaY / 600))" @keydown="key" @dblclick="choose(mode)"></canvas>
      <div class="modes">
        <button v-for="name in ['Orbit', 'Egg POV']" :aria-pressed="mode == name" @click="choose(name)"
          v-text="name"></button>
      </div>
      <div class="caption quiet" v-text="caption"></div>
    </div>`,
  props: { source: String },
  data: () => ({ mode: "Orbit", caption: "" }),
  watch: { source: "load" },

  mounted() {
    this.held = new Map(); // where each pressed pointer last was
    this.choose(this.mode);
    this.resizing = new ResizeObserver(() => this.redraw());
    this.resizing.observe(this.$el);
    this.load();
  },
  unmounted() {
    this.resizing.disconnect();
    this.painter?.close();
  },

  methods: {
    async load() {
      const source = this.source;
      const response = source && (await fetch(source).catch(() => null));
      const voxels = response?.ok ? readPly(await response.arrayBuffer()) : null;
      if (source !== this.source) return;
      this.voxels = voxels; // not in `data`, where Vue would watch it
      this.caption = "The map could not be read.";
      if (!voxels) return this.painter?.clear();
      // The page's one context is made when there is first something to show, and is kept.
      const canvas = this.$refs.canvas;
      this.painter ??= webglPainter(canvas, () => this.redraw()) ?? flatPainter(canvas);
      this.caption = `${voxels.count.toLocaleString("en")} voxels of ${+(100 * voxels.size).toFixed(1)} cm, ${this.painter.name}`;
      this.redraw();
    },
    choose(mode) {
      this.mode = mode;
      this.view = { yaw: 0, pitch: mode == "Orbit" ? -0.3 : 0, zoom: 1 };
      this.redraw();
    },
    press(event) {
      event.target.setPointerCapture(event.pointerId);
      this.held.set(event.pointerId, [event.clientX, event.clientY]);
    },
    release(event) {
      this.held.delete(event.pointerId);
    },
    move({ pointerId, clientX, clientY }) {
      const [was, now] = [this.held.get(pointerId), [clientX, clientY]];
      if (!was) return;
      this.held.set(pointerId, now);
      const other = [...this.held.values()].find((each) => each != now);
      const apart = ([x, y]) => Math.max(1, Math.hypot(x - other[0], y - other[1]));
      if (other) this.zoom(apart(now) / apart(was));
      else this.drag(clientX - was[0], clientY - was[1]);
    },
    key(event) {
      const zoom = { "+": 1.2, "=": 1.2, "-": 1 / 1.2 }[event.key];
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.key in ARROWS) this.drag(...ARROWS[event.key].map((pixels) => -pixels));
      else if (zoom) this.zoom(zoom);
      else if (event.key == "0") this.choose(this.mode);
      else return;
      event.preventDefault();
    },
    // What is under the pointer follows it: in orbit that is the near side of the room.
    drag(across, down) {
      const rate = this.mode == "Orbit" ? -RADIANS_PER_PIXEL : RADIANS_PER_PIXEL / 2 / this.view.zoom;
      this.view.yaw += across * rate;
      this.view.pitch = within(-1.55, this.view.pitch + down * rate, 1.55);
      this.redraw(true);
    },
    zoom(factor) {
      this.view.zoom = within(0.4, this.view.zoom * factor, 10);
      this.redraw(true);
    },
    camera() {
      const { yaw, pitch, zoom } = this.view;
      const [sy, cy, sp, cp] = [Math.sin(yaw), Math.cos(yaw), Math.sin(pitch), Math.cos(pitch)];
      const [right, down, ahead] = [[cy, 0, sy], [-sy * sp, cp, cy * sp], [-sy * cp, -sp, cy * cp]];
      const { centre, radius } = this.voxels;
      const { clientWidth, clientHeight } = this.$el;
      const back = (1.25 * radius * Math.max(1, (1.2 * clientHeight) / clientWidth)) / zoom;
      const orbits = this.mode == "Orbit";
      const eye = orbits ? centre.map((value, axis) => value - back * ahead[axis]) : [0, 0, 0];
      // `focal` is in heights of the canvas.
      return { eye, right, down, ahead, focal: orbits ? 1 : zoom, near: 0.05, far: back + 3 * radius };
    },
    redraw(moving = false) {
      this.moving = moving;
      clearTimeout(this.resting);
      if (moving) this.resting = setTimeout(() => this.redraw(), REST_MS);
      this.frame ??= requestAnimationFrame(() => {
        this.frame = null;
        if (this.voxels && this.$el.clientWidth) this.painter.paint(this.voxels, this.camera(), this.moving);
      });
    },
  },
};
