// The machines, drawn from their tables: a row for each state with its ways out, and an arc for each of those.

import { spaced } from "/static/tree_model.js";

const GUTTER = 62; // the width that the arcs have
const [ROW, EXIT] = [22, 15];

const Diagram = {
  inject: ["model"],
  // `machines` are those to light, and `breakAs` is the name that a breakpoint knows them by.
  props: ["name", "machines", "breakAs"],
  template: `
    <div class="diagram" :data-machine="name" :class="machines.map(({ state }) => 'in_' + state)">
      <svg :width="GUTTER" :height="rows.at(-1).bottom" aria-hidden="true">
        <path v-for="edge in edges" :d="arc(edge)" :class="{ taken: isTaken(edge), open: isIn(edge[0]) }" />
      </svg>
      <div>
        <div v-for="{ state, exits, height } in rows" class="state-row" :style="{ height: height + 'px' }">
          <span class="state" :class="['state_' + state, { current: isIn(state) }]" :aria-current="isIn(state)">{{ spaced(state) }}</span>
          <div>
            <button v-for="edge in exits" class="exit" :class="{ taken: isTaken(edge) }" :title="spaced(edge[2] + ' → ' + edge[1])"
              :aria-disabled="!model.mine()" :tabindex="model.mine() ? 0 : -1"
              :aria-pressed="breaksOn(edge)" :aria-label="'Break from ' + edge[0] + ' to ' + edge[1]"
              @click="model.mine() && model.order('break_on_move', breakAs, edge[0], edge[1], !breaksOn(edge))"
            >{{ spaced(edge[2]) }} → {{ spaced(edge[1]) }}</button>
          </div>
        </div>
      </div>
    </div>`,
  setup: () => ({ GUTTER, spaced }),

  computed: {
    edges() {
      return this.model.plan.tables[this.name].edges;
    },
    rows() {
      let bottom = 0;
      return this.model.plan.tables[this.name].states.map((state) => {
        const exits = this.edges.filter(([source]) => source === state);
        const height = Math.max(ROW, EXIT * exits.length + 4);
        bottom += height;
        return { state, exits, height, bottom, middle: bottom - height / 2 };
      });
    },
  },

  methods: {
    isIn(state) {
      return this.machines.some((machine) => machine.state === state);
    },
    isTaken([source, dest]) {
      return this.machines.some((machine) => machine.source === source && machine.dest === dest);
    },
    breaksOn([source, dest]) {
      return Boolean(this.model.debug?.move_breaks.some((it) => `${it}` === `${[this.breakAs, source, dest]}`));
    },
    arc([source, dest]) {
      const [from, to] = [source, dest].map((name) => this.rows.find(({ state }) => state === name).middle);
      const [start, end] = from < to ? [from + 4, to - 4] : [from - 4, to + 4];
      const reach = GUTTER * (0.72 - Math.abs(to - from) / this.rows.at(-1).bottom - (from < to ? 0 : 0.1));
      return `M${GUTTER} ${start}C${reach} ${start} ${reach} ${end} ${GUTTER - 1} ${end}m-5 -3l5 3l-5 3`;
    },
  },
};

function story(model, { state, since, source, trigger }) {
  const move = source ? `, from ${source} on ${trigger}` : "";
  return spaced(`${state} since ${model.clock(since)}${move}`);
}

export const Machines = {
  components: { Diagram },
  inject: ["model"],
  template: `
    <section class="panel" aria-label="Floor">
      <div><h2 class="heading">Floor</h2><div class="quiet">{{ floor.state && story(model, floor) }}</div></div>
      <Diagram name="Floor" :machines="[floor]" breakAs="floor" />
    </section>
    <section class="panel" aria-label="Turns">
      <div>
        <h2 class="heading">Turns</h2>
        <div v-for="turn in turns" class="quiet">{{ turn.id.slice(0, 6) }}: {{ story(model, turn) }}</div>
        <div v-if="!turns.length" class="quiet">None yet.</div>
      </div>
      <Diagram name="Turn" :machines="turns" breakAs="turn" />
    </section>`,
  setup: () => ({ story }),
  computed: {
    floor() {
      return this.model.machine(this.model.rows["machine:floor"]);
    },
    turns() {
      return (this.model.rows.turns ?? []).map(([id, row]) => ({ id, ...this.model.machine(row) }));
    },
  },
};

export const Recovery = {
  components: { Diagram },
  inject: ["model"],
  template: `
    <section class="panel" aria-label="Recovery">
      <h2 class="heading">Recovery: {{ chosen?.name }}</h2>
      <Diagram v-if="chosen" name="Recovery" :machines="[chosen]" :breakAs="chosen.name" />
      <div class="parts">
        <div v-for="part in parts" :key="part.name" class="part" :data-part="part.name" :data-state="part.state">
          <button class="link" :aria-pressed="part === chosen" @click="name = part.name">{{ part.name }}</button>
          <span class="pips" aria-hidden="true">
            <i v-for="state in model.plan.tables.Recovery.states" :title="state"
              :class="{ current: state === part.state, left: state === part.source }"></i>
          </span>
          <span class="quiet">{{ story(model, part) }}</span>
          <button v-if="model.mine()" :aria-pressed="isFailed(part)" :aria-label="'Fail ' + part.name"
            @click="model.order('fail', part.name, !isFailed(part))">Fail</button>
        </div>
      </div>
    </section>`,
  setup: () => ({ story }),
  data: () => ({ name: "chat" }),
  computed: {
    parts() {
      const keys = Object.keys(this.model.rows).filter((key) => key.startsWith("machine:") && key !== "machine:floor");
      return keys.map((key) => ({ name: key.slice("machine:".length), ...this.model.machine(this.model.rows[key]) }));
    },
    chosen() {
      return this.parts.find(({ name }) => name === this.name);
    },
  },
  methods: {
    isFailed({ name }) {
      return this.model.debug.failed.includes(name);
    },
  },
};
