// The map of ui/pages/graph.py. While a crowded map moves, its last picture is slid and stretched, which
// costs the same for any number of nodes; it is painted again once it rests.

import { layOut } from "/static/graph_layout.js";
import { paint, under } from "/static/graph_picture.js";

const MARGIN = 240; // painted beyond each edge, for a drag to reveal
const MOST_SHAPES_A_FRAME = 600;
const REST_MS = 120;
const CLICK_PIXELS = 5;
const [LEAST_SCALE, FITTED_SCALE, MOST_SCALE] = [0.005, 1.4, 4];
const ARROWS = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] };

export default {
  template: `
    <div class="map" tabindex="0" role="application" :class="{ pointing: tip }"
      aria-label="The graph. Arrow keys pan, plus and minus zoom, and zero fits it all in."
      @pointerdown="press" @pointermove="move" @pointerup="release" @pointercancel="release"
      @pointerleave="tip = null" @dblclick="expand" @wheel.prevent="wheel" @keydown="key">
      <canvas ref="canvas" style="inset: -${MARGIN}px"></canvas>
      <div v-if="tip" class="tip" role="tooltip" :style="tip.style" v-text="tip.text"></div>
    </div>`,
  emits: ["ready", "node", "tie", "expand"],
  data: () => ({ tip: null }),

  mounted() {
    // Not in `data`, where Vue would watch every node.
    Object.assign(this, { graph: { nodes: [], ties: [] }, byId: new Map(), pointers: new Map() });
    this.view = { x: 0, y: 0, scale: 1 };
    this.resizing = new ResizeObserver(() => this.fit());
    this.resizing.observe(this.$el);
    this.$emit("ready");
  },
  unmounted() {
    this.resizing.disconnect();
  },

  methods: {
    show(nodeRows, tieRows) {
      const nodes = nodeRows.map(([id, kind, name]) => ({ id, kind, name, degree: 0, x: 0, y: 0 }));
      const ties = tieRows.map(([one, other, name]) => ({ one: nodes[one], other: nodes[other], name }));
      ties.forEach(({ one, other }) => (one.degree++, other.degree++));
      nodes.sort((a, b) => b.degree - a.degree || (a.id < b.id ? -1 : 1)).forEach((node, rank) => (node.rank = rank));
      layOut(nodes, ties);
      const same = nodes.length === this.byId.size && nodes.every((node) => this.byId.has(node.id));
      Object.assign(this, { graph: { nodes, ties }, byId: new Map(nodes.map((node) => [node.id, node])), tip: null });
      this.chosen = this.byId.get(this.chosen?.id);
      same ? this.repaint() : this.fit();
    },
    select(id) {
      if (this.chosen !== this.byId.get(id)) this.choose(this.byId.get(id));
    },
    choose(shape) {
      this.chosen = shape;
      this.repaint();
    },
    centre(id) {
      this.chosen = this.byId.get(id);
      this.lookAt(this.chosen.x, this.chosen.y, Math.max(1, this.view.scale));
    },
    fit() {
      const [[left, right], [top, bottom]] = ["x", "y"].map((axis) =>
        [Math.min, Math.max].map((pick) => this.graph.nodes.reduce((most, node) => pick(most, node[axis]), 0)),
      );
      const scales = [(0.8 * this.$el.clientWidth) / (right - left), (0.86 * this.$el.clientHeight) / (bottom - top)];
      this.lookAt((left + right) / 2, (top + bottom) / 2, Math.max(LEAST_SCALE, Math.min(FITTED_SCALE, ...scales)));
    },
    lookAt(x, y, scale) {
      this.view = { x: this.$el.clientWidth / 2 - x * scale, y: this.$el.clientHeight / 2 - y * scale, scale };
      this.repaint();
    },

    repaint() {
      clearTimeout(this.resting);
      const { canvas } = this.$refs;
      const [width, height] = [this.$el.clientWidth + 2 * MARGIN, this.$el.clientHeight + 2 * MARGIN];
      Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
      Object.assign(canvas.style, { width: `${width}px`, transform: "", transformOrigin: `${MARGIN}px ${MARGIN}px` });
      const context = canvas.getContext("2d");
      context.scale(devicePixelRatio, devicePixelRatio);
      const view = { ...this.view, x: this.view.x + MARGIN, y: this.view.y + MARGIN };
      this.painted = { ...this.view, shapes: paint(context, this.graph, view, width, height, this.chosen) };
    },
    moved() {
      this.tip = null;
      const { view, painted } = this;
      const stretch = view.scale / painted.scale;
      const [x, y] = [view.x - painted.x * stretch, view.y - painted.y * stretch];
      this.$refs.canvas.style.transform = `translate(${x}px, ${y}px) scale(${stretch})`;
      clearTimeout(this.resting);
      const uncovered = Math.max(Math.abs(x), Math.abs(y)) > MARGIN;
      this.resting = setTimeout(this.repaint, uncovered && painted.shapes <= MOST_SHAPES_A_FRAME ? 0 : REST_MS);
    },
    pan(x, y) {
      this.view.x += x;
      this.view.y += y;
      this.moved();
    },
    zoom(factor, x = this.$el.clientWidth / 2, y = this.$el.clientHeight / 2) {
      const { view } = this;
      const growth = Math.max(LEAST_SCALE, Math.min(MOST_SCALE, view.scale * factor)) / view.scale;
      view.scale *= growth;
      this.pan((view.x - x) * (growth - 1), (view.y - y) * (growth - 1));
    },

    pointOf(event) {
      const { left, top } = this.$el.getBoundingClientRect();
      return [event.clientX - left, event.clientY - top];
    },
    shapeAt(event) {
      return under(this.graph, this.view, ...this.pointOf(event));
    },
    press(event) {
      if (event.button) return;
      this.$el.setPointerCapture(event.pointerId);
      this.pointers.set(event.pointerId, this.pointOf(event));
      this.travelled = this.pointers.size > 1 ? Infinity : 0;
    },
    move(event) {
      const [before, now] = [this.pointers.get(event.pointerId), this.pointOf(event)];
      if (!before) return this.hover(this.shapeAt(event), ...now);
      const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
      const anchor = [...this.pointers.values()].find((point) => point !== before);
      this.pointers.set(event.pointerId, now);
      this.travelled += apart(before, now);
      if (anchor) this.zoom(apart(now, anchor) / (apart(before, anchor) || 1), ...anchor);
      else this.pan(now[0] - before[0], now[1] - before[1]);
    },
    hover(shape, x, y) {
      const text = shape?.one ? `${shape.one.name} · ${shape.name} · ${shape.other.name}` : shape?.name;
      const side = x < this.$el.clientWidth / 2 ? { left: `${x + 12}px` } : { right: `calc(100% - ${x - 12}px)` };
      this.tip = shape && { text, style: { ...side, top: `${y - 12}px` } };
    },
    release(event) {
      const clicked = this.pointers.delete(event.pointerId) && event.type === "pointerup";
      const shape = clicked && this.travelled < CLICK_PIXELS && this.shapeAt(event);
      if (!shape) return;
      if (shape.one) this.$emit("tie", [shape.one.id, shape.other.id]);
      else this.$emit("node", shape.id);
      this.choose(shape);
    },
    expand(event) {
      const id = this.shapeAt(event)?.id;
      if (id) this.$emit("expand", id);
    },
    wheel(event) {
      this.zoom(Math.exp(-event.deltaY / 400), ...this.pointOf(event));
    },
    key(event) {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.key in ARROWS) this.pan(...ARROWS[event.key]);
      else if (["+", "=", "-"].includes(event.key)) this.zoom(event.key === "-" ? 0.8 : 1.25);
      else if (event.key === "0") this.fit();
      else return;
      event.preventDefault();
    },
  },
};
