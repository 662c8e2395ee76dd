// The bar that marks debug mode, steps it, and lists all that it has changed.

import { nameOf, spaced, STATUSES } from "/static/tree_model.js";

export const DebugBar = {
  inject: ["model"],
  template: `
    <section v-if="debug" class="debug-bar tools" aria-label="Debug mode">
      <b>Debug mode</b>
      <span class="grow" role="status" data-testid="held">{{ status }} {{ debug.notice }}</span>
      <span v-if="debug.in_private" class="quiet" title="Someone who asked not to be remembered may be here">Turns are not kept</span>
      <template v-if="debug.owner">
        <button v-for="[words, ...undo] in changes" class="undo" :aria-label="'Remove: ' + words"
          @click="model.order(...undo)">{{ words }} ✕</button>
        <button v-if="debug.held" @click="goOn(null)">Continue</button>
        <button v-else @click="model.order('hold')">Pause</button>
        <button @click="goOn('tick')">Step</button>
        <button @click="goOn('change')">Run to a change</button>
      </template>
    </section>`,
  methods: {
    goOn(until) {
      this.model.goLive();
      this.model.order("go_on", until);
    },
  },
  computed: {
    debug() {
      return this.model.debug;
    },
    status() {
      if (this.debug.held) return `The tree is held: ${spaced(this.debug.held)}.`;
      return this.debug.owner ? "Running. Choose a node or a transition to break on." : "Another page has it.";
    },
    changes() {
      const { node_breaks, move_breaks, forced, failed } = this.debug;
      return [
        ...node_breaks.map(([id, on]) => [`● ${nameOf(id)} ${STATUSES[on]}`, "break_on_status", id, on, false]),
        ...move_breaks.map(([name, from, to]) => [spaced(`● ${name} ${from} → ${to}`), "break_on_move", name, from, to, false]),
        ...Object.entries(forced).map(([id, to]) => [`${nameOf(id)} forced to ${STATUSES[to]}`, "force", id, null]),
        ...failed.map((name) => [`${name} failed`, "fail", name, false]),
      ];
    },
  },
};
