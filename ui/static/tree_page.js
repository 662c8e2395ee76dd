// The page of ui/pages/tree.py.

import { Blackboard } from "/static/tree_blackboard.js";
import { DebugBar } from "/static/tree_debug.js";
import { Machines, Recovery } from "/static/tree_machines.js";
import { createModel } from "/static/tree_model.js";
import { NodeCard } from "/static/tree_node_card.js";
import { Timeline } from "/static/tree_timeline.js";
import { TreeView } from "/static/tree_view.js";

export default {
  components: { Blackboard, DebugBar, Machines, NodeCard, Recovery, Timeline, TreeView },
  template: `
    <div class="debugger" :class="{ debugging: model.debug, past: model.past }">
      <template v-if="model.plan">
        <div class="controls"><Timeline /><DebugBar /></div>
        <TreeView />
        <div class="stack"><NodeCard /><Machines /></div>
        <div class="lower"><Blackboard /><Recovery /></div>
      </template>
    </div>`,
  emits: ["ready", "seek", "debug", "order"],

  setup(_, { emit }) {
    return { model: createModel(emit) };
  },

  provide() {
    return { model: this.model };
  },

  mounted() {
    this.$emit("ready");
  },

  methods: {
    showLive(frame) {
      const turn = !this.model.live && new URLSearchParams(location.hash.slice(1)).get("turn");
      this.model.showLive(frame);
      if (turn) this.model.seek({ turn });
    },
    showPast(frame) {
      this.model.showPast(frame);
    },
    setAccess(access) {
      this.model.access = access;
    },
  },
};
