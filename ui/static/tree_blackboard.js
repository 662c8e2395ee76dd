// The blackboard: each key's value, and the leaves that write and read it.

import { nameOf } from "/static/tree_model.js";

const SHOWN_AT_FIRST = 2;

const Leaves = {
  inject: ["model"],
  props: ["ids"],
  template: `
    <template v-for="id in all ? ids : ids.slice(0, SHOWN_AT_FIRST)">
      <button class="link" :title="id" @click="model.selected = id">{{ nameOf(id) }}</button>
    </template>
    <button v-if="ids.length > SHOWN_AT_FIRST" class="link quiet" :aria-expanded="all" @click="all = !all"
      >{{ all ? "fewer" : "+" + (ids.length - SHOWN_AT_FIRST) }}</button>`,
  setup: () => ({ nameOf, SHOWN_AT_FIRST }),
  data: () => ({ all: false }),
};

export const Blackboard = {
  components: { Leaves },
  inject: ["model"],
  template: `
    <section class="panel" aria-label="Blackboard">
      <h2 class="heading">Blackboard</h2>
      <table class="board">
        <thead><tr><th>Key</th><th>Value</th><th>Written by</th><th>Read by</th></tr></thead>
        <tbody>
          <tr v-for="key in keys" :key="key" :data-key="key">
            <th scope="row">{{ key }}</th>
            <td class="value">{{ value(key) }}</td>
            <template v-if="model.access">
              <td data-role="Written by">
                <Leaves :ids="model.access[key].writers" />
                <span v-if="!model.access[key].writers.length" class="quiet">the controller</span>
              </td>
              <td data-role="Read by"><Leaves :ids="model.access[key].readers" /></td>
            </template>
          </tr>
        </tbody>
      </table>
    </section>`,
  computed: {
    // Those that change come first.
    keys() {
      const changes = (key) => `board:${key}` in this.model.rows;
      return Object.keys(this.model.plan.keys).sort((one, other) => changes(other) - changes(one));
    },
  },
  methods: {
    value(key) {
      const { rows, plan } = this.model;
      const parts = plan.keys[key].map((name) => [name, rows[`machine:${name}`]?.[0] ?? "disabled"]);
      if (parts.length === 1) return parts[0][1];
      const inUse = parts.filter(([, state]) => state !== "disabled");
      return rows[`board:${key}`] ?? inUse.map(([name, state]) => `${name} ${state}`).join(", ");
    },
  },
};
