// The whole frame: a keyframe from the aircraft or, in a review, the original, where missed targets are marked.

import { byId, setText } from "./dom.js";
import { state } from "./state.js";
import { title } from "./words.js";

export class Viewer {
  #target = null;
  #address = null;
  #size = null;
  #request = 0;

  constructor(pictures, onMark) {
    this.pictures = pictures;
    this.map = L.map("frame", {
      crs: L.CRS.Simple,
      minZoom: -6,
      maxZoom: 4,
      zoomSnap: 0,
      zoomAnimation: false,
      attributionControl: false,
    });
    this.picture = L.layerGroup().addTo(this.map);
    this.boxes = L.layerGroup().addTo(this.map);
    const mark = async ({ lat, lng }) => {
      if (byId("mark").ariaPressed !== "true" || !this.#size?.contains([lat, lng])) return;
      this.#setMarking(false);
      setText(
        byId("viewer-note"),
        await onMark({ ...this.#spot(), pixel: [lng, -lat], target_class: byId("mark-class").value }),
      );
      this.#drawBoxes();
    };
    this.map.on("click", (event) => mark(event.latlng));
    this.map.on("keypress", (event) => event.originalEvent.key === "Enter" && mark(this.map.getCenter()));
    byId("mark").onclick = () => this.#setMarking(byId("mark").ariaPressed !== "true");
    for (const { file_name, problem, frames, hidden_frames } of state.review?.files ?? []) {
      byId("file").add(new Option(`${problem || !frames || hidden_frames ? "⚠ " : ""}${file_name}`));
    }
    byId("file").onchange = () => this.step(0);
    byId("time").onchange = () => this.#loadOriginal();
    byId("previous-file").onclick = () => this.step(-1);
    byId("next-file").onclick = () => this.step(1);
  }

  open(target) {
    this.#target = target;
    this.#address = null;
    this.picture.clearLayers();
    this.#setMarking(false);
    if (!byId("viewer").open) byId("viewer").showModal();
    byId("frame").focus();
    setText(byId("viewer-title"), target ? title(target) : "");
    if (!state.review) return this.draw();
    byId("file").selectedIndex = Math.max(
      state.review.files.findIndex((file) => file.file_name === target?.file_name),
      0,
    );
    byId("time").value = target?.video_time_s ?? 0;
    this.#loadOriginal();
  }

  step(files) {
    const list = byId("file");
    list.selectedIndex = Math.min(Math.max(list.selectedIndex + files, 0), list.length - 1);
    byId("time").value = 0;
    setText(byId("viewer-title"), "");
    this.#loadOriginal();
  }

  draw() {
    if (state.review || !byId("viewer").open) return;
    const address = this.#target.uav_id ? this.pictures.get(this.#target, "keyframe") : "";
    const why =
      address === ""
        ? "No frame is kept for this target."
        : "Asking the aircraft. Alerts go first, so a weak link may take a minute or two.";
    setText(byId("viewer-note"), address ? "" : why);
    if (address && address !== this.#address) this.#show((this.#address = address));
  }

  #spot() {
    return { file: byId("file").selectedIndex, time_s: Math.max(Number(byId("time").value), 0) };
  }

  #setMarking(isMarking) {
    byId("mark").ariaPressed = isMarking;
    byId("frame").classList.toggle("picking", isMarking);
    setText(byId("viewer-note"), isMarking ? "Tap the target, or bring it to the middle and press Enter." : "");
    if (isMarking) byId("frame").focus();
  }

  async #loadOriginal() {
    const request = ++this.#request;
    const file = state.review.files[this.#spot().file];
    byId("time-label").hidden = !file.is_video;
    this.#size = null;
    this.picture.clearLayers();
    this.boxes.clearLayers();
    setText(byId("viewer-note"), "Loading…");
    const response = await fetch(`api/frame?${new URLSearchParams(this.#spot())}`).catch(() => null);
    const body = await (response?.ok ? response.blob() : response?.text());
    if (request !== this.#request) return;
    const hidden = file.hidden_frames ? `Not searched: ${file.hidden_by.join(" and ")} spoilt ${file.hidden_frames} of ${file.frames} frames.` : "";
    setText(
      byId("viewer-note"),
      response?.ok
        ? file.problem || (file.frames ? hidden : "Not searched.")
        : (body ?? "The station does not answer."),
    );
    if (!response?.ok) return;
    URL.revokeObjectURL(this.#address);
    await this.#show((this.#address = URL.createObjectURL(body)));
    this.#drawBoxes();
  }

  async #show(address) {
    const image = Object.assign(new Image(), { src: address });
    await image.decode().catch(() => {});
    if (address !== this.#address) return;
    this.#size = L.latLngBounds([-image.naturalHeight, 0], [0, image.naturalWidth]);
    this.map.invalidateSize().fitBounds(this.#size, { animate: false });
    this.picture.clearLayers().addLayer(L.imageOverlay(image, this.#size, { pane: "tilePane" }));
  }

  #drawBoxes() {
    const { file, time_s } = this.#spot();
    this.boxes.clearLayers();
    for (const target of state.sorted) {
      if (
        target.file_name !== state.review.files[file].file_name ||
        Math.abs((target.video_time_s ?? time_s) - time_s) > 0.002
      )
        continue;
      const [left, top, right, bottom] = target.xyxy;
      const look = { color: target === this.#target ? "#ffe600" : "#f0f", weight: 2, fill: false, interactive: false };
      const box = L.rectangle(
        [
          [6 - top, left - 6],
          [-6 - bottom, right + 6],
        ],
        look,
      ).addTo(this.boxes);
      L.tooltip({ permanent: true, direction: "right", content: String(target.number) })
        .setLatLng(box.getBounds().getNorthEast())
        .addTo(this.boxes);
    }
  }
}
