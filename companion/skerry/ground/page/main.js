// Joins the parts of the page.

import { Actions } from "./actions.js";
import { Alarm } from "./alarm.js";
import { byId, setText } from "./dom.js";
import { drawHealth } from "./health.js";
import { Pictures, call, connect } from "./link.js";
import { TargetList } from "./list.js";
import { Chart } from "./map.js";
import { answer, enterSearch, isCutOff, selected, sortTargets, state, takeTargets } from "./state.js";
import { Viewer } from "./viewer.js";
import { dateText } from "./words.js";

const { review, charts } = await call("GET", "api/station");
state.review = review;
document.body.classList.toggle("reviewing", Boolean(review));

state.messageAt = performance.now();
const ROUTINE_MS = 400;
const due = new Set();
const health = { draw: drawHealth };
let routineTimer = null;
const pictures = new Pictures(() => redraw([list, viewer]));
const chart = new Chart(charts, select, redraw);
const list = new TargetList(pictures, select, redraw);
const alarm = new Alarm(select, redraw);
const actions = new Actions(chart, list, select, redraw);
const viewer = new Viewer(pictures, (fields) => actions.add(fields));
const live = connect("ws/live", hear, () => (state.searched = []));

function hear(message) {
  state.messageAt = performance.now();
  if (message.now_s) Object.assign(state, { pulse: message, heardAt: performance.now() });
  if (message.search) {
    const { search, targets, searched, is_past } = message;
    if (search.uid !== state.search?.uid) {
      enterSearch(search);
      pictures.clear();
      chart.showAll();
      setText(
        byId("search-name"),
        review ? `Review of ${review.name}` : `Search ${search.id}, ${dateText(search.started_s).slice(0, 10)}`,
      );
    }
    const countBefore = state.targets.size;
    const alarming = takeTargets(targets);
    if (!countBefore && is_past) redraw();
    else if (!is_past && (alarming.length || state.targets.size > countBefore)) redraw([alarm, list]);
    alarm.raise(alarming);
    for (const polygons of searched) state.searched.push(...polygons);
  }
  if (document.hidden) alarm.draw();
  redrawSoon();
}

/** With no views named, all of them. */
function redraw(views) {
  if (!due.size) requestAnimationFrame(draw);
  for (const view of Array.isArray(views) ? views : [health, alarm, list, chart, viewer]) due.add(view);
}

/** The map costs the most to draw, so what is not news waits for this. */
function redrawSoon() {
  routineTimer ??= setTimeout(() => ((routineTimer = null), redraw()), ROUTINE_MS);
}

function draw() {
  const views = [...due];
  due.clear();
  sortTargets();
  for (const view of views) view.draw();
}

function select(id) {
  if (!state.targets.has(id)) return;
  state.selectedId = id;
  if (state.alarms.has(id)) answer([id]);
  sortTargets();
  list.draw();
  list.reveal(id);
  chart.reveal(selected());
  if (byId("viewer").open && byId("viewer-title").textContent && !selected().by_hand) viewer.open(selected());
  redraw();
}

function setNight(isNight) {
  document.documentElement.classList.toggle("night", isNight);
  byId("night").ariaPressed = isNight;
  localStorage.setItem("night", isNight);
  redraw();
}

const BUTTONS = {
  confirm: () => actions.decide("confirmed"),
  dismiss: () => actions.decide("dismissed"),
  split: () => actions.split(),
  enlarge: () => (byId("viewer").open ? byId("viewer").close() : selected() && viewer.open(selected())),
  browse: () => viewer.open(null),
  add: () => actions.addOnMap(),
  night: () => setNight(byId("night").ariaPressed !== "true"),
  "show-all": () => (chart.showAll(), redraw()),
  "new-search": () => actions.changeSearch(null),
  "open-note": () => actions.note(),
  "open-origin": () => actions.chooseOrigin(),
  "open-export": () => byId("export").showModal(),
  "open-more": () => actions.showMore(),
};
const move = (step) => () => select(list.neighbour(step)?.id);
const ABOUT_A_TARGET = {
  j: move(1),
  k: move(-1),
  c: BUTTONS.confirm,
  d: BUTTONS.dismiss,
  u: () => actions.undo(),
  f: BUTTONS.enlarge,
};
const KEYS = {
  ...ABOUT_A_TARGET,
  arrowdown: move(1),
  arrowup: move(-1),
  n: BUTTONS["open-note"],
  r: BUTTONS["open-origin"],
  m: BUTTONS["show-all"],
  e: BUTTONS["open-export"],
  a: BUTTONS.add,
  "?": BUTTONS["open-more"],
  escape: () => chart.pick(null),
};

function actionOf(event) {
  const key = event.key.toLowerCase();
  const dialog = document.querySelector("dialog[open]");
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return null;
  if (event.repeat && !/^(arrow|[jk]$)/.test(key)) return null;
  // A decision must be about the target on show, and browsing the footage shows none.
  if (dialog)
    return dialog.id === "viewer" && (key === "f" || byId("viewer-title").textContent) ? ABOUT_A_TARGET[key] : null;
  if (key === " ") return state.alarms.size ? byId("alarm").onclick : null;
  return key.startsWith("arrow") && event.target.closest("#map") ? null : KEYS[key];
}

for (const [id, action] of Object.entries(BUTTONS)) byId(id).onclick = action;
for (const button of document.querySelectorAll(".close")) button.onclick = () => button.closest("dialog").close();
addEventListener("keydown", (event) => {
  const action = actionOf(event);
  if (!action) return;
  event.preventDefault();
  action();
});
setNight(localStorage.getItem("night") === "true");
setInterval(redrawSoon, 1000);
setInterval(() => isCutOff() && [live, pictures.socket].forEach((socket) => socket.restart()), 5000);
