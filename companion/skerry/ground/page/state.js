// All that the page knows. Views only read it.

const STALE_S = 5;

let isOrderChanged = false;
let answered = {}; // by id: a target's count of alarms when it was last answered on this screen

export const state = {
  review: null,
  search: null,
  targets: new Map(),
  sorted: [], // the most urgent first, after sortTargets
  searched: [],
  pulse: { problems: {}, aircraft: [], dropped: {} },
  heardAt: null, // on performance.now()
  messageAt: 0,
  selectedId: null,
  origin: null, // where ranges are from
  alarms: new Set(), // ids that nobody has answered yet
};

const secondsSince = (moment) => (performance.now() - moment) / 1000;

/** The station's clock, since a tablet's may be wrong. */
export const nowS = () =>
  state.heardAt === null ? Date.now() / 1000 : state.pulse.now_s + secondsSince(state.heardAt);

export const isCutOff = () => secondsSince(state.messageAt) > STALE_S;

export const isStale = (aircraft) => !aircraft.online || nowS() - aircraft.heard_s > STALE_S;

export const selected = () => state.targets.get(state.selectedId);

export function enterSearch(search) {
  Object.assign(state, { search, targets: new Map(), sorted: [], searched: [], selectedId: null });
  state.origin = JSON.parse(localStorage.getItem(`origin-${search.uid}`));
  state.alarms.clear();
  answered = JSON.parse(localStorage.getItem("answered"))?.[search.uid] ?? {};
}

/** Kept in the browser, so that a reload neither repeats an answered alarm nor silences any other. */
export function answer(ids) {
  for (const id of ids) {
    answered[id] = state.targets.get(id).alarms;
    state.alarms.delete(id);
  }
  if (ids.length) localStorage.setItem("answered", JSON.stringify({ [state.search.uid]: answered }));
}

export function setOrigin(position) {
  state.origin = position;
  localStorage.setItem(`origin-${state.search.uid}`, JSON.stringify(position));
}

/** Returns the casualties that deserve an alarm. */
export function takeTargets(targets) {
  const alarming = [];
  const settled = [];
  for (const target of targets) {
    const known = state.targets.get(target.id);
    if (known && known.revision >= target.revision) continue;
    // One that was decided before this screen first saw it is not news.
    const heard = known?.alarms ?? answered[target.id] ?? (target.decision === "open" ? 0 : target.alarms);
    if (target.is_casualty && target.is_listed && target.alarms > heard) alarming.push(target);
    else if (target.alarms && (known ? !target.is_listed || known.decision !== target.decision : target.is_casualty))
      settled.push(target.id);
    isOrderChanged ||= known?.rank !== target.rank;
    if (known) {
      for (const key in known) known[key] = undefined;
      Object.assign(known, target);
    } else {
      state.targets.set(target.id, target);
      state.sorted.push(target);
    }
  }
  answer(settled.filter((id) => answered[id] !== state.targets.get(id).alarms));
  return alarming;
}

export const byUrgency = (a, b) => a.rank - b.rank || b.id - a.id;

/** Once before drawing, however many messages have come. */
export function sortTargets() {
  if (isOrderChanged) state.sorted.sort(byUrgency);
  isOrderChanged = false;
  if (!selected() && state.sorted[0]?.is_listed) state.selectedId = state.sorted[0].id;
}
