// Painting in the stage's own x and y: the figures of a plane, and the marks that space shares with them.

const INK = "#27303c", BODY = "#2f7bbf", SCENERY = "#8b95a3", TRAIL = "#e0901b";
const stage = byId("stage"), pen = stage.getContext("2d");
const crowding = Math.min(1, 4 / Math.sqrt(movers.length + 1)); // many figures get smaller marks
const mark = () => Math.max(0.15, crowding) * Math.max(0.7, Math.min(1.3, stage.clientWidth / 620));

const colourOf = (figure, usually) => figure.colour || (figure.moves ? usually : SCENERY);

// A point that is not finite breaks the line.
function trace(points, closed) {
  pen.beginPath();
  points.forEach((p, i) => (i && isSound(points[i - 1]) ? pen.lineTo(p[0], p[1]) : pen.moveTo(p[0], p[1])));
  if (closed) pen.closePath();
}

function traceCircle(p, radius) {
  pen.beginPath();
  pen.arc(p[0], p[1], Math.abs(radius), 0, 2 * Math.PI);
}

function stroke(colour, width, dashes = []) {
  pen.strokeStyle = INK; // stays if the browser does not know the colour
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.setLineDash(dashes);
  pen.stroke();
}

function faintly(share, paint) {
  const before = pen.globalAlpha;
  pen.globalAlpha *= share;
  paint();
  pen.globalAlpha = before;
}

function fill(colour, share = 1) {
  pen.fillStyle = INK;
  pen.fillStyle = colour;
  faintly(share, () => pen.fill());
}

function tint(colour, share = 0.28) {
  fill("#fff");
  fill(colour, share);
}

function line(points, colour, width, dashes) {
  trace(points);
  stroke(colour, width, dashes);
}

function paintBall(p, radius, colour) {
  if (!isSound(p) || !(radius > 0 && radius < 1e6)) return;
  const shine = pen.createRadialGradient(p[0] - 0.35 * radius, p[1] - 0.4 * radius, 0, p[0], p[1], radius);
  shine.addColorStop(0, "#ffffffb0");
  shine.addColorStop(1, "#ffffff00");
  traceCircle(p, radius);
  fill(colour);
  fill(shine);
  stroke("#00000055", Math.min(1, radius / 4));
}

// Andrew's monotone chain.
function hullOf(points) {
  const sorted = points.filter(isSound).sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  const chain = (list) => list.reduce((kept, p) => {
    while (kept.length > 1 && cross(minus(kept.at(-1), kept.at(-2)), minus(p, kept.at(-2)))[2] <= 0) kept.pop();
    return [...kept, p];
  }, []);
  return [...chain(sorted).slice(0, -1), ...chain(sorted.reverse())];
}

function paintSpring(a, b, colour) {
  const along = minus(b, a), across = times(unit([along[1], -along[0], 0]), 8 * mark()), points = [a];
  for (let i = 0; i <= 16; i++)
    points.push(plus(plus(a, along, 0.14 + (0.72 * i) / 16), across, i % 16 ? (i % 2 ? 1 : -1) : 0));
  line([...points, b], colour, 2 * mark());
}

function paintGround([a, b], colour) {
  const normal = unit(minus(b, a)), along = [normal[1], -normal[0], 0], far = stage.clientWidth + stage.clientHeight;
  const off = dot(minus([stage.clientWidth / 2, stage.clientHeight / 2, 0], a), along);
  const middle = plus(a, along, 12 * Math.round(off / 12)), ends = [plus(middle, along, -far), plus(middle, along, far)];
  trace([...ends, plus(ends[1], normal, -14), plus(ends[0], normal, -14)], true);
  fill(colour, 0.14);
  for (let s = -12 * Math.round(far / 12); s < far; s += 12)
    line([plus(middle, along, s), plus(plus(middle, along, s + 9), normal, -12)], colour, 1);
  line(ends, INK, 1.8);
}

const marks = {
  point: (figure, [p]) => paintBall(p, (figure.moves ? 12 : 5) * mark(), figure.colour || (figure.moves ? BODY : INK)),
  spring: (figure, points) => points.slice(1).forEach((p, i) => paintSpring(points[i], p, figure.colour || INK)),
  pin(figure, [p]) {
    traceCircle(p, 4.5 * mark());
    fill("#fff");
    stroke(INK, 1.8 * mark());
  },
  support(figure, [p]) {
    const s = 13 * mark();
    trace([p, plus(p, [-s, 1.7 * s, 0]), plus(p, [s, 1.7 * s, 0])], true);
    tint(SCENERY, 0.4);
    stroke(INK, 1.2);
    line([plus(p, [-1.5 * s, 1.7 * s, 0]), plus(p, [1.5 * s, 1.7 * s, 0])], INK, 2);
  },
  centre(figure, [p]) {
    const radius = 6 * mark();
    traceCircle(p, radius);
    fill("#fff");
    stroke(INK, 1.2 * mark());
    for (const angle of [0, Math.PI]) {
      trace([p]);
      pen.arc(p[0], p[1], radius, angle, angle + Math.PI / 2);
      fill(INK);
    }
  },
  guide(figure, [a, b]) {
    const along = times(unit([b[0] - a[0], b[1] - a[1], 0]), 4000);
    line([minus(a, along), plus(a, along)], SCENERY, 1.5, [10, 5]);
  },
  label() {},
};

const flatPainters = {
  ...marks,
  plane: (figure, points) => paintGround(points, figure.colour || SCENERY),
  rod: (figure, points) => line(points, colourOf(figure, INK), 4 * mark()),
  curve(figure, points) {
    trace(points, figure.filled);
    if (figure.filled) tint(colourOf(figure, BODY), 0.22);
    stroke(figure.colour || (figure.moves ? BODY : "#5b6675"), 2.2);
  },
  polygon(figure, points) {
    trace(points, true);
    tint(colourOf(figure, BODY), figure.colour ? 0.8 : 0.28);
    stroke(figure.colour ? "#00000080" : colourOf(figure, BODY), 1.6);
  },
  disk(figure, [centre, rim]) {
    const colour = colourOf(figure, BODY), radius = norm(minus(rim, centre));
    traceCircle(centre, radius);
    tint(colour);
    stroke(colour, Math.min(2.2, radius / 4));
    if (!figure.filled) line([centre, rim], colour, Math.min(2.2, radius / 4));
  },
  link(figure, points) {
    trace(hullOf(points), true);
    stroke(colourOf(figure, BODY), 17 * mark());
    stroke("#c9def0", 14 * mark());
    fill("#c9def0");
  },
};

const layerOf = (figure) =>
  ({ plane: 1, guide: 1, support: 1, point: 4, centre: 4, pin: 5 })[figure.kind] || (figure.moves ? 3 : 0);
const layered = data.figures.filter((f) => f.kind !== "trail").sort((a, b) => layerOf(a) - layerOf(b));

// Paints what holds still, or what moves.
function paintFlat(frame, project, moving) {
  for (const figure of layered) {
    if (layerOf(figure) >= 3 === moving) flatPainters[figure.kind](figure, pointsOf(figure, frame).map(project));
  }
}
