// The sound and the banner for a new casualty. A firm one repeats until somebody answers.

import { byId, setText } from "./dom.js";
import { answer, byUrgency, state } from "./state.js";
import { title } from "./words.js";

const REPEAT_MS = 4000;
const FIRM_HZ = [1320, 1760, 1320, 1760];
const POSSIBLE_HZ = [880];

export class Alarm {
  #audio = new AudioContext();
  #isMuted = false;
  #quietAt = 0;

  constructor(onSelect, redraw) {
    this.#audio.onstatechange = redraw;
    // A browser plays nothing until the page has been touched.
    let wasOn;
    for (const name of ["click", "keydown"]) {
      addEventListener(name, () => ((wasOn = this.#isOn()), this.#audio.resume()), true);
    }
    byId("sound").onclick = () => {
      this.#isMuted = wasOn;
      this.#play(POSSIBLE_HZ);
      redraw();
    };
    byId("alarm").onclick = () => {
      const first = this.#mostUrgent();
      answer([...state.alarms]);
      if (first) onSelect(first.id);
    };
    setInterval(() => this.#waiting().some((target) => !target.possible) && this.#play(FIRM_HZ), REPEAT_MS);
  }

  raise(targets) {
    for (const target of targets) state.alarms.add(target.id);
    if (targets.some((target) => !target.possible)) this.#play(FIRM_HZ);
    else if (targets.length && this.#audio.currentTime >= this.#quietAt) this.#play(POSSIBLE_HZ);
  }

  draw() {
    const first = this.#mostUrgent();
    const others = state.alarms.size - 1;
    byId("alarm").hidden = !first;
    document.title = first ? `(${others + 1}) ${title(first)} – Skerry` : "Skerry";
    if (first) {
      byId("alarm").classList.toggle("possible", first.possible);
      const kind = first.again ? "Seen again" : first.possible ? "Possible" : "New";
      setText(
        byId("alarm"),
        `${kind}: ${title(first)}${others ? ` and ${others} more` : ""} – tap to see`,
      );
    }
    byId("sound").classList.toggle("off", !this.#isOn());
    setText(byId("sound"), this.#isOn() ? "Sound on" : "Sound is OFF");
  }

  #isOn() {
    return !this.#isMuted && this.#audio.state === "running";
  }

  #waiting() {
    return [...state.alarms].map((id) => state.targets.get(id));
  }

  #mostUrgent() {
    return this.#waiting().reduce((best, target) => (best && byUrgency(best, target) < 0 ? best : target), null);
  }

  #play(pitches) {
    const audio = this.#audio;
    if (!this.#isOn() || this.#quietAt - audio.currentTime > 0.5) return;
    for (const frequency of pitches) {
      const start = Math.max(audio.currentTime, this.#quietAt);
      const tone = new OscillatorNode(audio, { type: "square", frequency });
      tone.connect(new GainNode(audio, { gain: 0.4 })).connect(audio.destination);
      tone.start(start);
      tone.stop(start + 0.15);
      this.#quietAt = start + 0.2;
    }
  }
}
