// Painting in space. Figures are cut into pieces, and those are painted from the farthest to the nearest.

const heights = [...reaches.flat(), ...scenery].map((p) => dot(p, data.up));
const lowest = heights.reduce((a, b) => Math.min(a, b), heights[0] || 0);

// The model's own floor, or else one to judge depth by: at height zero if things stand on that.
const floor = (() => {
  for (const figure of data.figures.filter((f) => f.kind === "plane")) {
    const [at, tip] = pointsOf(figure, 0);
    if (dot(unit(minus(tip, at)), data.up) > 0.9999) return { height: dot(at, data.up), isDrawn: true };
  }
  const zero = -dot(data.origin, data.up), size = ownSize || whole.size;
  return { height: Math.abs(lowest - zero) < 0.02 * size ? zero : lowest - 0.12 * size };
})();

// A grid that fades out round the middle of the view.
function paintGrid(at, normal, project, colour) {
  const across = Math.abs(normal[0]) > 0.9 ? [0, 1, 0] : [1, 0, 0];
  const v = unit(cross(normal, across)), u = cross(v, normal);
  const reach = (0.62 * Math.max(stage.clientWidth, stage.clientHeight)) / camera.scale, step = roundBelow(reach / 6);
  const middle = plus(camera.centre, normal, dot(minus(at, camera.centre), normal));
  const [o, a, b] = [middle, plus(middle, u, reach), plus(middle, v, reach)].map(project);
  if (![o, a, b].every(isSound)) return;
  pen.beginPath();
  for (const [first, second] of [[u, v], [v, u]]) {
    const phase = dot(plus(middle, data.origin), first) % step;
    for (let k = -16; k <= 16; k++) {
      const p = plus(middle, first, k * step - phase);
      pen.moveTo(...project(plus(p, second, -reach)));
      pen.lineTo(...project(plus(p, second, reach)));
    }
  }
  pen.save();
  pen.transform(a[0] - o[0], a[1] - o[1], b[0] - o[0], b[1] - o[1], o[0], o[1]);
  const fade = pen.createRadialGradient(0, 0, 0.3, 0, 0, 1);
  fade.addColorStop(0, SCENERY);
  fade.addColorStop(1, SCENERY + "00");
  faintly(0.4, () => stroke(fade, 1.2 / (reach * camera.scale)));
  traceCircle([0, 0], 1);
  fill(colour || fade, 0.13);
  pen.restore();
}

function cutter(project, pieces) {
  const add = (points, paint, nearer = 0) => {
    const seen = points.map(project), nearness = mean(seen)[2] + nearer;
    if (Number.isFinite(nearness)) pieces.push({ nearness, paint: () => paint(seen) });
  };
  const path = (points, colour, width, parts = 1) => points.slice(1).forEach((end, i) => {
    const step = times(minus(end, points[i]), 1 / parts);
    for (let k = 0; k < parts; k++)
      add([plus(points[i], step, k), plus(points[i], step, k + 1)], (seen) => line(seen, colour, width));
  });
  const face = (points, colour, hasEdge = true) => add(points, (seen) => {
    const normal = unit(cross(minus(points[1], points[0]), minus(points[2], points[0])));
    const light = Math.abs(dot(viewOf(normal), [-0.35, 0.75, 0.56]));
    trace(seen, true);
    faintly(0.88, () => tint(colour, 0.6 - 0.38 * light));
    if (hasEdge) stroke(colour, 1.4);
  });
  return { add, path, face };
}

const closed = (points) => [...points, points[0]];

const solidCutters = {
  rod: (cut, figure, points) => cut.path(points, colourOf(figure, INK), 5 * mark(), crowding < 1 ? 1 : 6),
  curve(cut, figure, points) {
    if (figure.filled) cut.face(points, colourOf(figure, BODY), false);
    cut.path(points, colourOf(figure, BODY), 2.2);
  },
  polygon: (cut, figure, points) => cut.face(points, colourOf(figure, BODY)),
  link: (cut, figure, [centre, ...ends]) =>
    ends.forEach((end) => cut.add([centre, end], (seen) => line(seen, "#1d5485", 2 * mark()), whole.size / 2)),
  disk(cut, figure, points) {
    const [centre] = points, [u, v] = halfAxes(points), colour = colourOf(figure, BODY), rim = circleOf(centre, u, v);
    cut.add(rim, (seen) => {
      trace(seen, true);
      fill(colour, 0.2);
    });
    cut.path(closed(rim), colour, (figure.moves ? 5 : 2) * mark());
    if (figure.filled) return;
    circleOf(centre, u, v, 8).forEach((end, i) => cut.path([centre, end], colour, (i ? 1 : 3.5) * mark(), 2));
  },
  sphere(cut, figure, points) {
    const [centre] = points, axes = halfAxes(points), radius = norm(axes[0]);
    cut.add([centre], ([p]) => {
      paintBall(p, radius * camera.scale, figure.colour || (figure.moves ? "#5b9bd5" : "#b9c0ca"));
      for (let k = 0; !figure.filled && k < 3; k++) {
        const ring = closed(circleOf([0, 0, 0], axes[k], axes[(k + 1) % 3])).map(viewOf);
        const front = ring.map(([x, y, z]) => [p[0] + x * camera.scale, p[1] - y * camera.scale, z < 0 ? NaN : 0]);
        line(front.map((q) => (isSound(q) ? q : [NaN, NaN, 0])), "#ffffffc0", 1.6 * mark());
      }
    }, figure.moves ? 0 : -radius);
  },
  box(cut, figure, points) {
    const axes = halfAxes(points);
    for (let k = 0; k < 6; k++) {
      const [a, b, c, d] = cornersOf(plus(points[0], axes[k % 3], k < 3 ? 1 : -1), [axes[(k + 1) % 3], axes[(k + 2) % 3]]);
      cut.face([a, b, d, c], colourOf(figure, BODY));
    }
  },
  cylinder(cut, figure, points) {
    const [u, v, w] = halfAxes(points), colour = colourOf(figure, BODY), count = crowding < 1 ? 12 : 32;
    const [top, bottom] = [1, -1].map((side) => circleOf(plus(points[0], w, side), u, v, count));
    top.forEach((p, i) => cut.face([p, top[(i + 1) % count], bottom[(i + 1) % count], bottom[i]], colour, false));
    for (const side of [1, -1]) {
      cut.face(side > 0 ? top : bottom, colour);
      cut.add([plus(points[0], w, side), side > 0 ? top[0] : bottom[0]], (seen) => line(seen, colour, 2),
              side * Math.sign(dot(w, camera.toward)) * norm(u));
    }
  },
};

function paintShadow(figure, points, project) {
  const cast = (p) => project(plus(p, data.up, floor.height - dot(p, data.up)));
  const axes = halfAxes(points), colour = "#d3d8df";
  if (figure.kind === "sphere") {
    points = circleOf(points[0], times(east, norm(axes[0])), times(north, norm(axes[0])), 24);
  } else if (figure.kind === "disk" || figure.kind === "cylinder") {
    points = cornersOf(points[0], axes.slice(2)).flatMap((centre) => circleOf(centre, axes[0], axes[1], 24));
  } else if (figure.kind === "box") {
    points = cornersOf(points[0], axes);
  }
  const isSolid = AXIAL.has(figure.kind) || figure.kind === "polygon";
  trace(isSolid ? hullOf(points.map(cast)) : figure.count > 1 ? points.map(cast) : closed(points.map(cast)), isSolid);
  if (isSolid) fill(colour);
  stroke(colour, (figure.kind === "point" ? 12 : 4) * mark());
}

function paintBackdrop(frame, project) {
  if (!floor.isDrawn) paintGrid(times(data.up, floor.height), data.up, project);
  for (const figure of layered.filter((f) => f.kind === "plane")) {
    const [at, tip] = pointsOf(figure, frame);
    paintGrid(at, unit(minus(tip, at)), project, figure.colour);
  }
  const isTilted = !floor.isDrawn && layered.some((f) => f.kind === "plane");
  for (const figure of isTilted ? [] : movers) {
    if (figure.kind in solidCutters || figure.kind === "point") paintShadow(figure, pointsOf(figure, frame), project);
  }
}

function paintSolid(frame, project, onlyMoving) {
  const pieces = [], cut = cutter(project, pieces);
  for (const figure of layered) {
    if (figure.kind === "plane" || (onlyMoving && !figure.moves)) continue;
    const points = pointsOf(figure, frame), nearer = figure.kind === "centre" || figure.kind === "pin" ? whole.size : 0;
    if (figure.kind in solidCutters) solidCutters[figure.kind](cut, figure, points);
    else if (figure.kind !== "support") cut.add(points, (seen) => marks[figure.kind](figure, seen), nearer);
  }
  for (const piece of pieces.sort((a, b) => a.nearness - b.nearness)) piece.paint();
}
