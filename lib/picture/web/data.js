// What the library wrote into the page. Points are kept from an origin, and have three components here.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

function unpack(text, Type) {
  const letters = atob(text), bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return new Type(bytes.buffer);
}

const numbers = unpack(data.numbers, Float64Array), spans = unpack(data.spans, Float64Array);
const poses = unpack(data.poses, Float32Array), fixed = unpack(data.fixed, Float32Array);
const rowWidth = 1 + data.series.length, frames = numbers.length / rowWidth, poseWidth = poses.length / frames;
const inSpace = data.dimensions === 3, slotWidth = inSpace ? 10 : 6;

const timeOf = (frame) => numbers[frame * rowWidth];
const valueOf = (series, frame) => numbers[frame * rowWidth + 1 + series];

// The first frame that is not before t.
function frameAt(t) {
  let low = 0, high = frames - 1;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (timeOf(middle) < t) low = middle + 1;
    else high = middle;
  }
  return low;
}

// At most `count` frames at even intervals, with the first and the last.
function someFrames(count) {
  count = Math.min(count, frames);
  return Array.from({ length: count }, (_, i) => Math.round((i * (frames - 1)) / Math.max(1, count - 1)));
}

{
  const used = [0, 0];
  for (const figure of data.figures) {
    figure.offset = used[figure.moves ? 1 : 0];
    used[figure.moves ? 1 : 0] += figure.count * data.dimensions;
  }
}

const vectorAt = (array, at) => [array[at], array[at + 1], inSpace ? array[at + 2] : 0];

function pointsOf(figure, frame) {
  const array = figure.moves ? poses : fixed, first = figure.offset + (figure.moves ? frame * poseWidth : 0);
  return Array.from({ length: figure.count }, (_, k) => vectorAt(array, first + k * data.dimensions));
}

function arrowsOf(frame) {
  const found = [], end = (frame + 1) * poseWidth, d = data.dimensions;
  for (let at = end - data.slots * slotWidth; at < end && poses[at]; at += slotWidth) {
    const about = data.arrows[poses[at] - 1] || {};
    const torque = inSpace ? vectorAt(poses, at + 7) : [0, 0, poses[at + 5]];
    const arrow = { about, at: vectorAt(poses, at + 1), force: vectorAt(poses, at + 1 + d), torque };
    if (!about.unsound && isSound(arrow.at) && isSound(arrow.force) && isSound(torque)) found.push(arrow);
  }
  return found;
}

const isSound = (v) => Number.isFinite(v[0] + v[1] + v[2]);
const plus = (a, b, k = 1) => [a[0] + k * b[0], a[1] + k * b[1], a[2] + k * b[2]];
const minus = (a, b) => plus(a, b, -1);
const times = (a, k) => plus([0, 0, 0], a, k);
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
const norm = (a) => Math.hypot(a[0], a[1], a[2]);
const unit = (a) => times(a, 1 / (norm(a) || 1));
const mean = (points) => times(points.reduce((sum, p) => plus(sum, p), [0, 0, 0]), 1 / (points.length || 1));

function show(value, digits = 6) {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
  const rounded = Number(value.toPrecision(digits)), size = Math.abs(rounded);
  return size && (size < 1e-3 || size >= 1e6) ? rounded.toExponential().replace("e+", "e") : String(rounded);
}

// The largest of 1, 2, 5, 10, 20 and so on that is not more than x.
function roundBelow(x) {
  const power = 10 ** Math.floor(Math.log10(x));
  return power * (x >= 5 * power ? 5 : x >= 2 * power ? 2 : 1);
}

function element(parent, tag, text = "") {
  const made = parent.appendChild(document.createElement(tag));
  made.textContent = text;
  return made;
}
