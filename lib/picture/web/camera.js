// What is in view, and how long the arrows are. The projection is parallel, so that lengths can be compared.

const ROUND = new Set(["disk", "sphere"]), AXIAL = new Set([...ROUND, "box", "cylinder"]);
const ENDLESS = new Set(["plane", "guide"]);
const movers = data.figures.filter((f) => f.moves && !ENDLESS.has(f.kind));
const sampled = someFrames(Math.max(8, Math.min(400, Math.floor(2e5 / (poseWidth + 1)))));

const east = data.up[0] ? [0, 1, 0] : [1, 0, 0], north = cross(data.up, east);
const halfAxes = (points) => points.slice(1).map((p) => minus(p, points[0]));

function cornersOf(centre, axes) {
  return axes.reduce((corners, a) => corners.flatMap((c) => [plus(c, a), minus(c, a)]), [centre]);
}

function circleOf(centre, u, v, count = 48) {
  return Array.from({ length: count }, (_, i) => {
    const angle = (2 * Math.PI * i) / count;
    return plus(plus(centre, u, Math.cos(angle)), v, Math.sin(angle));
  });
}

// Points that a figure reaches to.
function reachOf(figure, frame) {
  const points = pointsOf(figure, frame);
  if (ENDLESS.has(figure.kind)) return [];
  if (!AXIAL.has(figure.kind)) return points.filter(isSound);
  const [centre] = points, axes = halfAxes(points), r = norm(axes[0]);
  if (!points.every(isSound)) return [];
  if (figure.kind === "disk" && inSpace) return circleOf(centre, axes[0], axes[1], 16);
  if (!ROUND.has(figure.kind)) return cornersOf(centre, axes);
  const world = [[r, 0, 0], [0, r, 0], [0, 0, r]].slice(0, data.dimensions);
  return world.flatMap((a) => [plus(centre, a), minus(centre, a)]);
}

function focusOf(frame) {
  const middles = movers.filter((f) => f.kind !== "trail" || movers.length === 1).map((f) => {
    const points = pointsOf(f, frame);
    return AXIAL.has(f.kind) ? points[0] : mean(points);
  });
  const focus = mean(middles.filter(isSound));
  return inSpace ? plus(focus, data.up, -dot(focus, data.up)) : focus;
}

function boundsOf(points) {
  const low = [Infinity, Infinity, Infinity], high = [-Infinity, -Infinity, -Infinity];
  for (const p of points) {
    for (let i = 0; i < 3; i++) {
      low[i] = Math.min(low[i], p[i]);
      high[i] = Math.max(high[i], p[i]);
    }
  }
  if (!points.length) return { middle: [0, 0, 0], sides: [0, 0, 0], size: 0 };
  const sides = minus(high, low);
  return { middle: plus(low, sides, 0.5), sides, size: Math.max(...sides) };
}

const reaches = sampled.map((frame) => movers.flatMap((f) => reachOf(f, frame)));
const scenery = data.figures.filter((f) => !f.moves).flatMap((f) => reachOf(f, 0));
const sampledArrows = sampled.map(arrowsOf);
const ownSize = Math.max(...reaches.map((points) => boundsOf(points).size));
const whole = boundsOf([...reaches.flat(), ...scenery, ...sampledArrows.flat().map((a) => a.at)]);

// A brief peak is cut short, so that it does not shrink all the other arrows to nothing.
function usualSize(key) {
  const sizes = sampledArrows.map((arrows) => Math.max(0, ...arrows.map((a) => norm(a[key]))));
  const acting = sizes.filter((size) => size > 0).sort((a, b) => a - b);
  return acting.length ? Math.min(acting.at(-1), 2 * acting[Math.floor(0.9 * (acting.length - 1))]) : 0;
}

const usual = { force: usualSize("force"), torque: usualSize("torque") };
// Forces may be mere rounding, beside the energy or the torques; and torques beside the forces.
{
  const energy = data.series.findIndex((s) => s.name === "energy"), size = ownSize || whole.size;
  const work = energy < 0 ? 0 : Math.max(...sampled.map((frame) => Math.abs(valueOf(energy, frame)) || 0));
  const least = Math.max(1e-9 * work, 1e-4 * usual.torque, 1e-4 * usual.force * size);
  if (data.slots && size) Object.assign(usual, { force: Math.max(usual.force, least / size), torque: Math.max(usual.torque, least) });
}

const LONGEST = 1.5; // of an arrow, in usual lengths
const camera = { follows: false, turn: -0.95, tilt: 0.42, zoom: 1, shift: [0, 0] };
const wantsFollowing = !data.isPath && ownSize > 0 && ownSize < (inSpace ? 0.25 : 0.08) * whole.size;

function tipOf(arrow, key) {
  const share = Math.min(LONGEST, norm(arrow[key]) / usual[key] || 0);
  return plus(arrow.at, unit(arrow[key]), share * camera.arrowLength);
}

// In space, a camera that follows also turns with the track. It takes the track's line and not its sense, so that
// it does not swing round when the thing goes back.
const headings = (() => {
  const track = sampled.map(focusOf);
  let heading = null;
  return track.map((here, k) => {
    let [from, to] = [k, k];
    while (from > 0 && norm(minus(track[from], here)) < 2 * ownSize) from--;
    while (to + 1 < track.length && norm(minus(track[to], here)) < 2 * ownSize) to++;
    const step = minus(track[to], track[from]), angle = Math.atan2(dot(step, north), dot(step, east));
    return (heading = heading === null ? angle : angle - Math.PI * Math.round((angle - heading) / Math.PI));
  });
})();

function headingAt(frame) {
  const place = (frame * (headings.length - 1)) / (frames - 1 || 1), k = Math.floor(place);
  return headings[k] + (place - k) * ((headings[k + 1] ?? headings[k]) - headings[k]);
}

function aimCamera(frame) {
  if (!inSpace) return Object.assign(camera, { right: [1, 0, 0], above: [0, 1, 0], toward: [0, 0, 1] });
  const turn = camera.turn + (camera.follows ? headingAt(frame) : 0);
  const level = plus(times(east, Math.cos(turn)), north, Math.sin(turn));
  camera.toward = plus(times(level, Math.cos(camera.tilt)), data.up, Math.sin(camera.tilt));
  camera.right = cross(data.up, level);
  camera.above = cross(camera.toward, camera.right);
}

const middleAt = (frame) => (camera.follows ? focusOf(frame) : whole.middle);
const viewOf = (p) => [dot(p, camera.right), dot(p, camera.above), dot(p, camera.toward)];

// Fits all that will happen into the stage, so that the view holds still while it plays.
function fitCamera(width, height) {
  const size = (camera.follows ? ownSize : whole.size) || whole.size || Math.max(...data.origin.map(Math.abs)) || 1;
  camera.arrowLength = size * (camera.follows ? 0.55 : data.slots > 12 ? 0.14 : 0.28);
  const seen = sampled.flatMap((frame, k) => {
    aimCamera(frame);
    const ends = sampledArrows[k].flatMap((a) => [a.at, tipOf(a, "force")]), middle = middleAt(frame);
    return [...reaches[k], ...ends, ...(k || camera.follows ? [] : scenery)].map((p) => viewOf(minus(p, middle)));
  });
  const view = boundsOf(seen), margin = Math.min(56, 0.1 * width) + (camera.follows ? 0.06 * width : 0);
  camera.offCentre = view.middle;
  const least = camera.follows && movers.length <= 3 ? 1.7 * size : size / 4;
  camera.fit = Math.min((width - 2 * margin) / Math.max(view.sides[0], least),
                        Math.max(height - 2 * margin, height / 2) / Math.max(view.sides[1], least));
}

// Gives the function from a point to the stage's x and y, and its nearness.
function projectionAt(frame, width, height) {
  aimCamera(frame);
  camera.scale = camera.fit * camera.zoom;
  camera.centre = middleAt(frame);
  return (p) => {
    const [x, y, z] = minus(viewOf(minus(p, camera.centre)), camera.offCentre);
    return [width / 2 + (x + camera.shift[0]) * camera.scale, height / 2 - (y + camera.shift[1]) * camera.scale, z];
  };
}
