// A target, in the words that the crew reads.

import { KNOT_MPS, bearingText, polar, positionText, rangeText } from "./geo.js";
import { nowS, state } from "./state.js";

const LEAST_CROWD = 5;
const OLD_S = 120;

export function className(target) {
  const name = target.target_class === "life_saving_appliances" ? "lifesaving gear" : target.target_class;
  return name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
}

export const title = (target) => `${className(target)} ${target.number}`;

export function ageText(seconds) {
  if (seconds < 60) return `${Math.max(Math.floor(seconds), 0)} s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)} min`;
  return seconds < 172_800 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86_400)} days`;
}

const clockText = (seconds) => `${new Date(seconds * 1000).toISOString().slice(11, 19)} UTC`;

export const dateText = (seconds) => `${new Date(seconds * 1000).toISOString().slice(0, 16).replace("T", " ")} UTC`;

export function stateText(target) {
  if (target.decision !== "open") return target.decision === "confirmed" ? "✓ CONFIRMED" : "DISMISSED";
  if (target.same_as) return `SAME AS ${target.same_as}`;
  if (target.is_late) return "OLD FLIGHT";
  if (target.possible) return "POSSIBLE";
  if (target.by_boat) return "BY A BOAT";
  if (target.crowd >= LEAST_CROWD) return `GROUP OF ${target.crowd + 1}`;
  const twin = target.may_be ?? target.may_be_from_other_flights?.[0];
  return target.again ? "SEEN AGAIN" : twin ? `MAY BE ${twin}` : "TO CHECK";
}

export function placeText(target, between = " ") {
  if (target.position) return positionText(target.position, between);
  return target.bearing ? `Bearing only, ${bearingText(target.bearing[2])} from aircraft` : "No position";
}

function fileText({ file_name, video_time_s }) {
  return video_time_s === undefined ? file_name : `${file_name} at ${video_time_s.toFixed(1)} s`;
}

export function seenText(target) {
  if (!state.review) return target.seen_s ? `${ageText(nowS() - target.seen_s)} ago` : "";
  return [target.conf && `${Math.round(100 * target.conf)}%`, fileText(target)].filter(Boolean).join(" ");
}

export const range = (target) => (state.origin && target.position ? rangeText(state.origin, target.position) : "");

export const isDriftClear = (target) => polar(target.drift).length > (target.drift_error ?? 0);

function driftText(target) {
  const { length, degrees } = polar(target.drift);
  const error = target.drift_error ? ` ±${(target.drift_error / KNOT_MPS).toFixed(1)}` : "";
  const text = `${bearingText(degrees)} at ${(length / KNOT_MPS).toFixed(1)}${error} kn`;
  return isDriftClear(target) ? `Moving ${text}` : `Drift unclear (${text})`;
}

export function notes(target) {
  const { position, bearing, drone_position, seen_s, may_be_from_other_flights: twins } = target;
  return [
    target.note && `“${target.note}”`,
    target.error_m && `Within ${Math.round(target.error_m)} m`,
    bearing && `±${Math.round(bearing[3])}°, taken from ${positionText(bearing)}`,
    drone_position && `The drone was at ${positionText(drone_position)}`,
    seen_s && (state.review ? `Seen ${dateText(seen_s)}` : `Seen ${clockText(seen_s)}, ${seenText(target)}`),
    target.drift && driftText(target),
    target.may_be && `May be target ${target.may_be} again`,
    twins?.length && `May be target ${twins.join(" or ")}, from another flight`,
    target.by_boat && "Overlaps a boat",
    target.crowd && `${target.crowd} more close by`,
    target.by_hand ? "Added by hand" : target.conf && `${Math.round(100 * target.conf)}% confidence`,
    fileText(target) || target.uav_id,
    position?.map((angle) => angle.toFixed(6)).join(", "),
  ]
    .filter(Boolean)
    .join(" · ");
}

export function earlierText({ position, seen_s }) {
  return `Taken for the one seen ${ageText(nowS() - seen_s)} ago at ${positionText(position)}.`;
}

export function styleNames(target) {
  return [
    target.is_casualty && "casualty",
    target.possible && target.decision === "open" && "possible",
    target.decision === "confirmed" && "confirmed",
    !target.is_listed && "closed",
    !target.position && "unplaced",
    !state.review && nowS() - target.seen_s > OLD_S && "old",
  ]
    .filter(Boolean)
    .join(" ");
}
