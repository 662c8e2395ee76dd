// What the parts of the Tree page share: the state that is shown, live or past, and the words for it.

import { computed, shallowReactive } from "vue";

export const SIGNS = { RUNNING: "▶", SUCCESS: "✓", FAILURE: "✗", INVALID: "·" };
export const STATUSES = { RUNNING: "running", SUCCESS: "success", FAILURE: "failure", INVALID: "not reached" };
export const ENDINGS = { SUCCESS: "succeeded", FAILURE: "failed", INVALID: "was stopped" };

const TO_SECONDS = { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" };
const TIME = new Intl.DateTimeFormat([], TO_SECONDS);
const EXACT_TIME = new Intl.DateTimeFormat([], { ...TO_SECONDS, fractionalSecondDigits: 3 });

export const spaced = (name) => name.replaceAll("_", " ");
export const nameOf = (id) => id.split("/").at(-1);

export function duration(seconds) {
  if (seconds < 1) return `${Math.max(0, Math.round(1000 * seconds))} ms`;
  if (seconds < 120) return `${seconds.toFixed(1)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export function* walk(shape) {
  yield shape;
  for (const child of shape.children) yield* walk(child);
}

export function createModel(emit) {
  const rows = shallowReactive({}); // each key is watched alone, so a change draws only its own node
  let liveRows = {};
  let seeking = false;
  let nextSeek = null;

  const model = shallowReactive({
    rows,
    plan: null,
    access: null,
    live: null,
    past: null,
    cursor: null, // the time on the timeline; null while live
    marks: [],
    debug: null,
    selected: "",
  });
  const frame = computed(() => model.past ?? model.live);
  // Rounded, so that what only tells a time is not drawn again with every frame.
  const wallAhead = computed(() => Math.round(100 * model.live.wallAhead) / 100);

  function show(all) {
    for (const key in rows) if (!(key in all)) delete rows[key];
    Object.assign(rows, all);
  }

  return Object.assign(model, {
    frame: () => frame.value,
    now: () => model.cursor ?? model.live.at,
    mine: () => Boolean(model.debug?.owner),
    order: (name, ...values) => emit("order", { name, values }),
    switchDebug: (on) => (on ? emit("debug") : model.order("end")),

    node(id) {
      const [status, reason, since, lastRun, runSeconds, counts] = rows[id] ?? ["INVALID", "", null, null, null, [0, 0, 0, 0]];
      return { status, reason, since, lastRun, runSeconds, counts };
    },

    machine([state, since, source, trigger, dest] = []) {
      return { state, since, source, trigger, dest };
    },

    clock(at, exact) {
      return (exact ? EXACT_TIME : TIME).format(1000 * (at + wallAhead.value));
    },

    showLive(next) {
      const stopped = next.debug?.held && next.debug.held !== model.debug?.held;
      liveRows = next.plan ? next.changes : Object.assign(liveRows, next.changes);
      model.live = next;
      if (next.plan) model.plan = next.plan;
      if (next.marks) model.marks = next.marks;
      if (JSON.stringify(next.debug) !== JSON.stringify(model.debug)) model.debug = next.debug;
      if (stopped && next.debug.held_at) model.selected = next.debug.held_at;
      // A new plan follows forgetting, which must also leave a page that shows the past.
      if (next.plan || stopped) model.goLive();
      else if (!model.past) Object.assign(rows, next.changes);
    },

    // One request at a time, so that a drag never queues up behind itself.
    seek(where) {
      if (where.at !== undefined) model.cursor = where.at;
      nextSeek = seeking ? where : null;
      if (!seeking) emit("seek", where);
      seeking = { exact: where.at === undefined };
    },

    showPast(past) {
      const asked = seeking;
      seeking = false;
      if (asked && past) {
        model.past = past;
        model.cursor = asked.exact ? past.at : Math.max(model.cursor, past.at);
        show(past.changes);
      }
      if (!past) model.goLive();
      else if (nextSeek) model.seek(nextSeek);
    },

    goLive() {
      [model.past, model.cursor, seeking, nextSeek] = [null, null, false, null];
      show(liveRows);
    },
  });
}
