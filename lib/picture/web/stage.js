// One frame on the stage: the figures, and over them trails, arrows, labels and the scales.

const ARROWS = ["#d32f2f", "#7b3fa0", "#1b8a4b", "#d9660a", "#b0246b", "#0f8b8d"];
const arrowNames = [...new Set(data.arrows.filter((a) => !a.unsound).map((a) => a.name))];
const arrowsAreFew = data.arrows.length > 0 && arrowNames.length <= ARROWS.length;
const arrowColour = (about) => about.colour || ARROWS[arrowsAreFew ? arrowNames.indexOf(about.name) : 0];
const FONT = "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif";

const trails = data.figures.filter((f) => f.kind === "trail" && f.moves).map((figure) => ({
  colour: figure.colour || TRAIL,
  points: Array.from({ length: frames }, (_, frame) => pointsOf(figure, frame)[0]),
}));

function paintTrails(frame, project) {
  for (const { colour, points } of trails) {
    const seen = points.map(project);
    if (!camera.follows) faintly(data.isPath ? 0.9 : 0.45, () => line(seen.slice(frame), colour, 1.5, [3, 5]));
    line(seen.slice(0, frame + 1), colour, 2);
  }
}

function paintHead(tip, direction, size, colour) {
  const across = [direction[1], -direction[0], 0], base = plus(tip, direction, -size);
  trace([tip, plus(base, across, 0.42 * size), plus(base, across, -0.42 * size)], true);
  if (arrowsAreFew) stroke("#ffffffc0", 2);
  fill(colour);
}

// A torque has two heads, and an arrow that is cut short is dashed.
function paintArrow(from, to, colour, heads, isCut) {
  const along = [to[0] - from[0], to[1] - from[1], 0], length = norm(along), direction = unit(along);
  const weight = data.slots > 100 ? 0.45 : data.slots > 12 ? 0.6 : 1, size = Math.min(16 * weight, 0.7 * length);
  if (!(length > 1.5)) return;
  trace([from, plus(to, direction, -0.8 * size)]);
  if (arrowsAreFew) stroke("#ffffffc0", 6 * weight);
  stroke(colour, 3.6 * weight, isCut ? [7, 7] : []);
  for (let k = 0; k < heads; k++) paintHead(plus(to, direction, -0.75 * size * k), direction, size, colour);
}

// In a plane a torque is an arc, whose sweep shows its size. Returns where it ends.
function paintTurn(centre, share, colour) {
  const radius = 26, sweep = -Math.sign(share) * Math.min(LONGEST, Math.abs(share)) * 3.8, end = sweep - Math.PI / 2;
  const tip = plus(centre, [Math.cos(end), Math.sin(end), 0], radius), back = end - Math.sign(sweep) * 0.25;
  pen.beginPath();
  pen.arc(centre[0], centre[1], radius, -Math.PI / 2, end - 0.2 * Math.sign(sweep) * Math.min(1, Math.abs(sweep)), sweep < 0);
  stroke(colour, 3);
  paintHead(tip, times([-Math.sin(back), Math.cos(back), 0], Math.sign(sweep)), Math.min(13, radius * Math.abs(sweep)), colour);
  return tip;
}

function paintArrows(frame, project, labels) {
  for (const arrow of arrowsOf(frame)) {
    const colour = arrowColour(arrow.about), from = project(arrow.at);
    for (const key of ["torque", "force"]) {
      const size = norm(arrow[key]), isTorque = key === "torque";
      if (!(size > (isTorque ? 0.01 : 1e-5) * usual[key])) continue;
      let tip = project(tipOf(arrow, key));
      if (isTorque && !inSpace) tip = paintTurn(from, arrow.torque[2] / usual.torque, colour);
      else paintArrow(from, tip, colour, isTorque ? 2 : 1, size > LONGEST * usual[key]);
      const text = `${arrow.about.name}${isTorque ? " torque" : ""}  ${show(size, 3)}`.trim();
      if (arrowsAreFew) labels.push({ text, colour, at: tip, angle: Math.atan2(tip[1] - from[1], tip[0] - from[0]) + 1.1 });
    }
  }
}

// Each goes to the first place round its point that is on the stage and free.
function paintLabels(labels, width, height) {
  const taken = [], size = Math.round(Math.max(12, Math.min(16, width / 42)));
  pen.font = `600 ${size}px ${FONT}`;
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  for (const { text, colour, at, angle } of labels) {
    if (!(at[0] > -20 && at[0] < width + 20 && at[1] > -20 && at[1] < height + 20)) continue;
    const w = pen.measureText(text).width / 2 + 3, h = size / 2 + 2;
    const places = [0, -2.2, -1.1, 0.9, -3.1, 2].map((turn, k) => {
      const [c, s] = [Math.cos(angle + turn), Math.sin(angle + turn)], clip = (x) => Math.max(-1, Math.min(1, 2 * x));
      return [Math.max(w, Math.min(width - w, at[0] + clip(c) * w + 9 * c)),
              Math.max(h, Math.min(height - h, at[1] + clip(s) * h + (6 + 4 * k) * s))];
    });
    const isFree = ([x, y]) => taken.every((o) => Math.abs(x - o.x) > w + o.w || Math.abs(y - o.y) > 2 * h);
    const [x, y] = places.find(isFree) || places[0];
    taken.push({ x, y, w });
    pen.setLineDash([]);
    pen.strokeStyle = "#ffffffe0";
    pen.lineWidth = 4;
    pen.strokeText(text, x, y);
    pen.fillStyle = colour;
    pen.fillText(text, x, y);
  }
}

function paintScales(height, showsForces) {
  pen.font = `12px ${FONT}`;
  pen.textAlign = "left";
  pen.textBaseline = "middle";
  const write = (text, x, y) => {
    pen.fillStyle = "#ffffffd0";
    pen.fillRect(x - 2, y - 8, pen.measureText(text).width + 4, 16);
    pen.fillStyle = "#4a5563";
    pen.fillText(text, x, y);
  };
  const length = roundBelow(90 / camera.scale), y = height - 14, end = 14 + length * camera.scale;
  line([[14, y - 4, 0], [14, y, 0], [end, y, 0], [end, y - 4, 0]], "#4a5563", 1.2);
  write(`length ${show(length)}`, end + 6, y - 2);
  if (!showsForces || !sampledArrows.some((arrows) => arrows.some((a) => norm(a.force) > 0.01 * usual.force))) return;
  const perForce = (camera.arrowLength * camera.scale) / usual.force, force = roundBelow(90 / perForce);
  paintArrow([14, y - 20, 0], [14 + force * perForce, y - 20, 0], "#7a8492", 1, false);
  write(`force ${show(force)}`, 20 + force * perForce, y - 20);
}

// Above the first pose of a path, and below the last.
function endLabel(text, frame, project) {
  const { middle, sides } = boundsOf(movers.flatMap((f) => reachOf(f, frame)).map(project)), side = frame ? 1 : -1;
  return { text, colour: "#6b7480", at: plus(middle, [0, sides[1] / 2, 0], side), angle: (side * Math.PI) / 2 };
}

function paintStage(frame) {
  const width = stage.clientWidth, height = stage.clientHeight, project = projectionAt(frame, width, height);
  pen.setTransform(stage.width / width, 0, 0, stage.height / height, 0, 0);
  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, width, height);
  pen.lineCap = pen.lineJoin = "round";
  if (!inSpace && camera.follows) paintGrid([0, 0, 0], [0, 0, 1], project); // or nothing would seem to move
  if (inSpace) paintBackdrop(frame, project);
  else paintFlat(frame, project, false);
  const paint = inSpace ? paintSolid : (other, projection) => paintFlat(other, projection, true);
  for (const other of byId("strobe").checked ? someFrames(9) : data.isPath ? someFrames(2) : [])
    faintly(0.22, () => paint(other, project, true));
  const trailsLieOnTop = data.isPath && !inSpace;
  if (byId("trails").checked && !trailsLieOnTop) paintTrails(frame, project);
  paint(frame, project, false);
  if (byId("trails").checked && trailsLieOnTop) paintTrails(frame, project);
  const labels = data.figures.filter((f) => f.label).slice(0, 200).map((figure) => {
    const points = pointsOf(figure, frame), isMark = figure.kind === "point";
    const at = project(figure.kind === "curve" ? points[figure.count >> 1] :
                       AXIAL.has(figure.kind) || figure.kind === "plane" ? points[0] : mean(points));
    return { text: figure.label, colour: INK, at: plus(at, [8, -8, 0], isMark ? mark() : 0), angle: -Math.PI / 4 };
  });
  if (data.isPath && movers.length) labels.push(endLabel("start", 0, project), endLabel("end", frames - 1, project));
  if (byId("forces").checked) paintArrows(frame, project, labels);
  paintLabels(labels, width, height);
  paintScales(height, byId("forces").checked);
}

function fitStage() {
  stage.width = Math.round(stage.clientWidth * devicePixelRatio);
  stage.height = Math.round(stage.clientHeight * devicePixelRatio);
  fitCamera(stage.clientWidth, stage.clientHeight);
}

// In space this goes round the scene, and in a plane along it. The amounts are in pixels.
function moveCamera(dx, dy, shifts) {
  if (inSpace && !shifts) {
    camera.turn -= dx / 120;
    camera.tilt = Math.max(-1.5, Math.min(1.5, camera.tilt + dy / 120));
  } else {
    camera.shift = [camera.shift[0] + dx / camera.scale, camera.shift[1] - dy / camera.scale];
  }
}

function watchStage(repaint) {
  const zoom = (factor) => (camera.zoom = Math.max(0.05, Math.min(1e4, camera.zoom * factor)));
  const reset = () => Object.assign(camera, home, { zoom: 1, shift: [0, 0] });
  const home = { turn: camera.turn, tilt: camera.tilt };
  const on = (target, kind, act) => target.addEventListener(kind, (event) => {
    if (act(event) === false) return;
    event.preventDefault();
    repaint();
  });
  let last = null;
  stage.addEventListener("pointerdown", (event) => stage.setPointerCapture((last = event).pointerId));
  on(stage, "pointermove", (event) => {
    if (!stage.hasPointerCapture(event.pointerId)) return false;
    moveCamera(event.clientX - last.clientX, event.clientY - last.clientY, event.shiftKey);
    last = event;
  });
  on(stage, "wheel", (event) => (event.ctrlKey || document.activeElement === stage) && zoom(event.deltaY < 0 ? 1.15 : 1 / 1.15));
  on(stage, "dblclick", reset);
  on(byId("closer"), "click", () => zoom(1.3));
  on(byId("farther"), "click", () => zoom(1 / 1.3));
  on(stage, "keydown", ({ key, shiftKey, ctrlKey, metaKey }) => {
    const move = { ArrowLeft: [-20, 0], ArrowRight: [20, 0], ArrowUp: [0, -20], ArrowDown: [0, 20] }[key];
    if (ctrlKey || metaKey) return false;
    if (move) return moveCamera(...move, shiftKey);
    return key === "0" ? reset() : "+=-".includes(key) && zoom(key === "-" ? 1 / 1.3 : 1.3);
  });
}
