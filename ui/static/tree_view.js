// The tree. Each branch under Sense and Act is an outline of its own, and they flow into columns in tick order.

import { reactive } from "vue";
import { ENDINGS, SIGNS, STATUSES, walk } from "/static/tree_model.js";

const KINDS = { parallel: "⇉", selector: "?", sequence: "→" };
const [LEAST_SCALE, MOST_SCALE, ZOOM_STEP] = [0.3, 2.5, 1.25];
const CLICK_PIXELS = 5;
const COLUMN_PIXELS = 270;

// In order, into at most `count` columns, with the tallest as short as it can be.
function intoColumns(shapes, count, rowsOf) {
  const heights = shapes.map(rowsOf);
  for (let most = Math.max(...heights); ; most++) {
    const columns = [];
    let room = 0;
    heights.forEach((height, index) => {
      if (height > room) [columns[columns.length], room] = [[], most];
      columns.at(-1).push(shapes[index]);
      room -= height;
    });
    if (columns.length <= count) return columns;
  }
}

const Branch = {
  name: "Branch",
  inject: ["model", "view"],
  props: ["shape", "depth"],
  template: `
    <li role="none" :class="[row.status, { band: isBand }]">
      <div class="node" role="treeitem" :class="marks" :data-node="shape.name" :data-id="shape.id"
        :data-status="row.status" :data-last-run="row.lastRun" :title="note" :tabindex="isTabStop ? 0 : -1"
        :aria-level="depth + 1" :aria-selected="marks.selected" :aria-expanded="shape.children.length ? isOpen : null"
        @focus="model.selected = shape.id" @dblclick="view.toggle(shape.id)">
        <span class="sign" role="img" :aria-label="STATUSES[row.status]">{{ SIGNS[row.status] }}</span>
        <span class="name">{{ shape.name }}</span>
        <span v-if="shape.children.length" class="kind" :title="shape.kind + ': click to fold or unfold'"
          @click="view.toggle(shape.id)" @dblclick.stop>{{ KINDS[shape.kind] }} {{ isOpen ? "▾" : "+" + hidden }}</span>
        <span v-if="marks.breaks" class="flag" role="img" aria-label="has a breakpoint">●</span>
        <span class="note">{{ note }}</span>
      </div>
      <div v-if="shape.children.length && isOpen" role="group" :style="isBand && { '--columns': view.columns }">
        <ul v-for="column in columns" role="none">
          <Branch v-for="(child, index) in column" :key="child.id" :shape="child" :depth="depth + 1"
            :data-rail="rail(column.slice(index + 1))" />
        </ul>
      </div>
    </li>`,
  setup: () => ({ KINDS, SIGNS, STATUSES }),
  computed: {
    row() {
      return this.model.node(this.shape.id);
    },
    isOpen() {
      return !this.view.folded.has(this.shape.id);
    },
    isBand() {
      return this.depth === 1 && this.shape.children.some((child) => child.children.length);
    },
    columns() {
      const rowsOf = ({ id, children }) =>
        this.view.folded.has(id) ? 1 : children.reduce((rows, child) => rows + rowsOf(child), 1);
      return this.isBand ? intoColumns(this.shape.children, this.view.columns, rowsOf) : [this.shape.children];
    },
    isTabStop() {
      return this.marks.selected || this.depth === 0;
    },
    hidden() {
      return [...walk(this.shape)].length - 1;
    },
    note() {
      const { status, reason, lastRun } = this.row;
      const rests = this.shape.children.length && ["FAILURE", "INVALID"].includes(status);
      const folded = !this.isOpen && [...walk(this.shape)].map(({ id }) => this.model.node(id).reason).findLast(Boolean);
      return reason || folded || (rests && lastRun ? `last run ${ENDINGS[lastRun]}` : "");
    },
    marks() {
      const [{ id }, { debug, selected }] = [this.shape, this.model];
      return {
        selected: selected === id,
        found: this.view.found.includes(id),
        breaks: debug?.node_breaks.some(([node]) => node === id),
        forced: debug?.forced[id],
        stopped: debug?.held_at === id,
      };
    },
  },
  methods: {
    // The line that passes a node is on the path if it leads to a sibling that is.
    rail(later) {
      const statuses = later.map(({ id }) => this.model.node(id).status);
      return statuses.includes("RUNNING") ? "running" : statuses.some((it) => it !== "INVALID") ? "reached" : "idle";
    },
  },
};

export const TreeView = {
  components: { Branch },
  inject: ["model"],
  template: `
    <section class="panel tree" aria-label="Tree">
      <div class="tools">
        <h2 class="heading">Tree</h2>
        <input v-model="query" type="search" maxlength="100" placeholder="Find a node or reason"
          aria-label="Find a node or reason" @keydown.enter="nextMatch" />
        <span class="quiet grow" role="status">{{ query ? found.length + " found" : "" }}</span>
        <button @click="foldIdle">Fold idle</button>
        <button @click="view.folded.clear()">Unfold all</button>
        <button aria-label="Zoom out" @click="zoom(1 / ZOOM_STEP)">−</button>
        <button aria-label="Zoom in" @click="zoom(ZOOM_STEP)">+</button>
        <button @click="fit">Fit</button>
      </div>
      <div class="window" ref="window" @pointerdown="press" @pointermove="drag" @wheel="wheel">
        <ul class="sheet" ref="sheet" role="tree" aria-label="The behavior tree" @keydown="key" :style="size">
          <Branch v-if="width" :shape="model.plan.shape" :depth="0" />
        </ul>
      </div>
      <div class="quiet legend-line">
        <span v-for="(words, status) in STATUSES" :class="status"><b class="sign">{{ SIGNS[status] }}</b> {{ words }}</span>
        <span v-for="(sign, kind) in KINDS">{{ sign }} {{ kind }}</span>
        <span>Solid lines are the tick's path.</span>
      </div>
    </section>`,
  setup() {
    const view = reactive({ folded: new Set(), found: [], columns: 1 });
    view.toggle = (id) => view.folded.delete(id) || view.folded.add(id);
    return { view, KINDS, SIGNS, STATUSES, ZOOM_STEP };
  },
  data: () => ({ query: "", scale: 1, width: 0 }),
  provide() {
    return { view: this.view };
  },

  // The branches wait for the width, or each would be built again when it moved to its column.
  mounted() {
    this.resizing = new ResizeObserver(() => (this.width = this.$refs.window.offsetWidth));
    this.resizing.observe(this.$refs.window);
    this.$watch(
      () => Math.floor((this.width - 40) / Math.min(this.scale, 1) / COLUMN_PIXELS),
      (count) => (this.view.columns = Math.max(count, 1)),
    );
  },
  beforeUnmount() {
    this.resizing.disconnect();
  },

  computed: {
    nodes() {
      return [...walk(this.model.plan.shape)];
    },
    found() {
      const wanted = this.query.trim().toLowerCase();
      const matches = ({ id, name }) => `${name}\n${this.model.node(id).reason}`.toLowerCase().includes(wanted);
      return wanted ? this.nodes.filter(matches).map(({ id }) => id) : [];
    },
    // Zooming in makes the sheet wider than its window; zooming out makes room for more columns.
    size() {
      return { zoom: this.scale, width: `${100 * Math.max(this.scale, 1)}%` };
    },
  },

  watch: {
    found(ids) {
      if (ids.join() !== this.view.found.join()) this.view.found = ids;
    },
    query() {
      this.found.forEach(this.unfoldTo);
      if (this.found.length) this.reveal(this.found[0]);
    },
    "model.selected"(id) {
      if (id) this.reveal(id);
    },
  },

  methods: {
    unfoldTo(id) {
      for (const folded of this.view.folded) if (id.startsWith(`${folded}/`)) this.view.folded.delete(folded);
    },
    async reveal(id) {
      this.unfoldTo(id);
      await this.$nextTick();
      this.$el.querySelector(`[data-id="${CSS.escape(id)}"]`)?.scrollIntoView({ block: "nearest", inline: "nearest" });
    },
    nextMatch() {
      this.model.selected = this.found[(this.found.indexOf(this.model.selected) + 1) % this.found.length] ?? "";
    },
    foldIdle() {
      const isIdle = ({ id, children }) => children.length && id.split("/").length > 2 && this.model.node(id).status !== "RUNNING";
      this.view.folded = new Set(this.nodes.filter(isIdle).map(({ id }) => id));
    },

    async zoom(factor, x = 0, y = 0) {
      const [frame, before] = [this.$refs.window, this.scale];
      const [left, top] = [frame.scrollLeft + x, frame.scrollTop + y];
      this.scale = Math.min(Math.max(before * factor, LEAST_SCALE), MOST_SCALE);
      await this.$nextTick();
      frame.scrollTo((left * this.scale) / before - x, (top * this.scale) / before - y);
    },
    async fit() {
      const frame = this.$refs.window;
      await this.zoom(1 / this.scale);
      while (frame.scrollHeight > frame.clientHeight && this.scale > LEAST_SCALE) await this.zoom(0.96);
    },
    wheel(event) {
      if (!event.ctrlKey) return; // a pinch on a touchpad arrives this way too
      event.preventDefault();
      const box = this.$refs.window.getBoundingClientRect();
      this.zoom(Math.exp(-event.deltaY / 400), event.clientX - box.left, event.clientY - box.top);
    },
    press({ clientX, clientY, target }) {
      const frame = this.$refs.window;
      // On the window itself it is a scroll bar that was pressed.
      this.grip = target !== frame && { clientX, clientY, left: frame.scrollLeft, top: frame.scrollTop };
    },
    drag(event) {
      if (!this.grip || !event.buttons || event.pointerType === "touch") return;
      const [dx, dy] = [event.clientX - this.grip.clientX, event.clientY - this.grip.clientY];
      if (Math.hypot(dx, dy) > CLICK_PIXELS) this.$refs.window.scrollTo(this.grip.left - dx, this.grip.top - dy);
    },

    key(event) {
      const items = [...this.$refs.sheet.querySelectorAll(".node")];
      const [index, { id }] = [items.indexOf(event.target), event.target.dataset];
      const isOpen = event.target.ariaExpanded === "true";
      const parent = items.findLast((item) => id.startsWith(`${item.dataset.id}/`));
      const action = {
        ArrowDown: () => items[index + 1]?.focus(),
        ArrowUp: () => items[index - 1]?.focus(),
        ArrowLeft: () => (isOpen ? this.view.toggle(id) : parent?.focus()),
        ArrowRight: () => (isOpen ? items[index + 1].focus() : this.view.folded.delete(id)),
        Home: () => items[0].focus(),
        End: () => items.at(-1).focus(),
        "+": () => this.zoom(ZOOM_STEP),
        "-": () => this.zoom(1 / ZOOM_STEP),
        0: this.fit,
      }[event.key];
      if (action && !event.ctrlKey && !event.metaKey) {
        event.preventDefault();
        action();
      }
    },
  },
};
