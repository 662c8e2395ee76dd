// The last ten minutes. Everything else on the page shows the moment that is chosen here.

import { duration, nameOf, spaced } from "/static/tree_model.js";

const LISTED_TURNS = 12;

export const Timeline = {
  inject: ["model"],
  template: `
    <section class="panel timeline" aria-label="Timeline">
      <div class="tools">
        <button :aria-pressed="!model.past" @click="model.goLive()">Live</button>
        <span role="group" class="tools">
          <button aria-label="Step back" @click="step(-1)">◀</button>
          <select v-model="stepBy" aria-label="Step by">
            <option value="move">transition</option>
            <option value="">any change</option>
            <option v-if="model.selected" value="node">change of {{ nameOf(model.selected) }}</option>
          </select>
          <button aria-label="Step forward" :disabled="!model.past" @click="step(1)">▶</button>
        </span>
        <span class="when grow" data-testid="when">{{ when }} <span class="quiet">{{ moves }}</span></span>
        <label class="switch"><input type="checkbox" role="switch" :checked="model.mine()"
          @click.prevent="model.switchDebug(!model.mine())" /> Debug mode</label>
      </div>
      <div class="track">
        <input type="range" aria-label="Time" :min="-model.plan.keptSeconds" max="0" step="0.1" :value="-ago"
          :aria-valuetext="when" @input="scrub" />
        <div class="marks" aria-hidden="true">
          <i v-for="mark in model.marks" :key="mark.id" :class="mark.outcome" :style="place(mark)" :title="label(mark)"
            @click="model.seek({ turn: mark.id })"></i>
        </div>
      </div>
      <div class="turn-marks">
        <span class="quiet">{{ model.marks.length ? "Turns" : "The turns of the last ten minutes will be here." }}</span>
        <button v-for="mark in listed" :key="mark.id" :data-turn="mark.id" :title="label(mark)" :aria-pressed="isWithin(mark)"
          @click="model.seek({ turn: mark.id })">{{ label(mark) }}</button>
      </div>
    </section>`,
  setup: () => ({ nameOf }),
  data: () => ({ stepBy: "move" }),

  computed: {
    ago() {
      return this.model.live.at - this.model.now();
    },
    when() {
      const { model } = this;
      const tick = `tick ${model.frame().number}`;
      return model.past ? `${model.clock(model.now(), true)}, ${duration(this.ago)} ago, ${tick}` : `${model.clock(model.now())}, ${tick}`;
    },
    moves() {
      const words = ([table, name, source, , dest]) => `${table === "Turn" ? "turn" : name}: ${source} → ${dest}`;
      return this.model.past ? spaced(this.model.past.moves.map(words).join("; ")) : "";
    },
    listed() {
      return this.model.marks.slice(-LISTED_TURNS).reverse();
    },
  },

  methods: {
    step(by) {
      const what = this.stepBy === "node" ? this.model.selected : this.stepBy;
      this.model.seek({ serial: this.model.past?.serial, by, what });
    },
    scrub({ target }) {
      if (target.valueAsNumber === 0) this.model.goLive();
      else this.model.seek({ at: this.model.live.at + target.valueAsNumber });
    },
    place({ began_at, ended_at }) {
      const percent = (seconds) => `${(100 * seconds) / this.model.plan.keptSeconds}%`;
      return { right: percent(Math.ceil(this.model.live.at) - ended_at), width: percent(ended_at - began_at) };
    },
    label({ began_at, outcome, source, words }) {
      return `${this.model.clock(began_at)} ${outcome}: ${words || source}`;
    },
    isWithin({ began_at, ended_at }) {
      return Boolean(this.model.past) && began_at <= this.model.now() && this.model.now() <= ended_at;
    },
  },
};
