// The chosen node: its reason, times and counts, its keys, and what debug mode can do to it.

import { duration, ENDINGS, SIGNS, STATUSES } from "/static/tree_model.js";

export const NodeCard = {
  inject: ["model"],
  template: `
    <section class="panel" data-testid="node" aria-label="The chosen node">
      <div v-if="!id" class="quiet">Choose a node for its reason, times and counts.</div>
      <template v-else>
        <div>
          <h2 class="heading" :class="row.status"><span class="sign">{{ SIGNS[row.status] }}</span> {{ names.at(-1) }}</h2>
          <div class="quiet">{{ names.slice(0, -1).join(" › ") }}</div>
        </div>
        <dl><template v-for="(text, term) in facts"><dt v-if="text">{{ term }}</dt><dd v-if="text">{{ text }}</dd></template></dl>
        <template v-if="model.mine()">
          <div class="tools" role="group" aria-label="Break on">
            <span class="quiet label">Break on</span>
            <button v-for="status in RESULTS" :aria-pressed="breaksOn(status)"
              @click="model.order('break_on_status', id, status, !breaksOn(status))">{{ STATUSES[status] }}</button>
          </div>
          <div class="tools" role="group" aria-label="Force">
            <span class="quiet label">Force</span>
            <span v-if="model.plan.unforceable.includes(id)" class="quiet">Not this one: it keeps the turns true.</span>
            <button v-else v-for="status in RESULTS" :aria-pressed="forced === status"
              @click="model.order('force', id, forced === status ? null : status)">{{ STATUSES[status] }}</button>
          </div>
        </template>
      </template>
    </section>`,
  setup: () => ({ SIGNS, STATUSES, RESULTS: ["RUNNING", "SUCCESS", "FAILURE"] }),

  computed: {
    id() {
      return this.model.selected;
    },
    names() {
      return this.id.split("/");
    },
    row() {
      return this.model.node(this.id);
    },
    forced() {
      return this.model.debug?.forced[this.id];
    },
    // The path lists children before their parent, so a branch's time begins at its first descendant.
    share() {
      const { path, micros } = this.model.frame();
      const last = path.indexOf(this.id);
      const first = path.findIndex((id) => id === this.id || id.startsWith(`${this.id}/`));
      return last < 0 ? "" : `step ${last + 1} of ${path.length}, ${micros[last + 1] - micros[first]} µs`;
    },
    facts() {
      const { status, reason, since, lastRun, runSeconds, counts } = this.row;
      const [ran, succeeded, failed, stopped] = counts;
      return {
        Status: STATUSES[status] + (since === null ? "" : ` for ${duration(this.model.now() - since)}`),
        Reason: reason,
        "This tick": this.share,
        "Last run": lastRun && `${ENDINGS[lastRun]} after ${duration(runSeconds)}`,
        Counts: `ran ${ran}, succeeded ${succeeded}, failed ${failed}, stopped ${stopped}`,
        Writes: this.keys("writers"),
        Reads: this.keys("readers"),
      };
    },
  },

  methods: {
    keys(role) {
      const isWithin = (leaf) => leaf === this.id || leaf.startsWith(`${this.id}/`);
      const access = Object.entries(this.model.access ?? {});
      return access.flatMap(([key, who]) => (who[role].some(isWithin) ? [key] : [])).join(", ");
    },
    breaksOn(status) {
      return this.model.debug.node_breaks.some(([node, on]) => node === this.id && on === status);
    },
  },
};
