// The texts and the controls.

const slider = byId("slider"), hasStage = data.figures.length > 0, duration = timeOf(frames - 1) - timeOf(0);
let playing = null; // the time in the run and that on the clock, as of the last frame

function repaint() {
  const frame = Number(slider.value);
  showNumber(byId("time"), timeOf(frame));
  slider.setAttribute("aria-valuetext", `t = ${show(timeOf(frame))}`);
  showReadouts(frame);
  if (hasStage && stage.clientWidth) paintStage(frame);
}

function setPlaying(state) {
  playing = state;
  byId("play").textContent = state ? "Pause" : "Play";
}

function seek(t) {
  setPlaying(null);
  slider.value = frameAt(t);
  repaint();
}

function play() {
  if (playing) return setPlaying(null);
  const frame = Number(slider.value), own = { t: timeOf(frame === frames - 1 ? 0 : frame), clock: null };
  const advance = (clock) => {
    if (playing !== own) return;
    own.t += (Math.min(100, clock - (own.clock ?? clock)) / 1000) * Number(byId("speed").value);
    own.clock = clock;
    slider.value = frameAt(own.t);
    repaint();
    if (own.t >= timeOf(frames - 1)) setPlaying(null);
    else requestAnimationFrame(advance);
  };
  setPlaying(own);
  requestAnimationFrame(advance);
}

// A run plays in its own time, unless that would be over in a blink or take very long.
function addSpeeds() {
  const usually = !duration || (duration >= 2 && duration <= 40 && !data.isPath) ? 1 : roundBelow(duration / 4);
  for (const factor of [0.1, 0.2, 0.5, 1, 2, 5, 10]) {
    const option = element(byId("speed"), "option", `${show(usually * factor)}×`);
    option.value = usually * factor;
    option.selected = factor === 1;
  }
}

function addEvents() {
  for (const [t] of data.events) element(byId("ticks"), "span").style.left = `${(100 * frameAt(t)) / (frames - 1 || 1)}%`;
  const listed = data.events.slice(0, 6);
  for (const [t, kind, name] of listed)
    element(byId("events"), "button", `${name}: ${kind} at ${show(t)}`).addEventListener("click", () => seek(t));
  if (data.eventCount > listed.length) element(byId("events"), "span", `and ${data.eventCount - listed.length} more`);
}

function notesOf() {
  const unsound = data.arrows.filter((a) => a.unsound).map((a) => a.name);
  const arrowless = [...new Set([...data.arrowless, ...unsound])];
  return [
    !hasStage && "The model has no bodies and draws nothing; a 'draw' statement gives it a picture.",
    hasStage && !data.isPath && arrowless.length &&
      `No arrow shows ${arrowless.slice(0, 8).join(", ")}${arrowless.length > 8 ? " and others" : ""}: ` +
      "the model does not tell where that acts. 'draw force' can say.",
    frames < data.rows && `${frames} of the ${data.rows} rows are frames; the plots have the peaks of all of them.`,
    data.events.length < data.eventCount && `${data.events.length} of the ${data.eventCount} events are marked.`,
    data.leftOut && `${data.leftOut} figures are left out.`,
    data.droppedArrows && "Only some of the forces have arrows.",
    !window.Dygraph && "There are no plots, since pfaff was built without dygraphs.",
  ].filter(Boolean).join(" ");
}

function addTexts() {
  for (const id of ["title", "text", "warning", "model", "licence"]) byId(id).textContent = data[id];
  document.title = data.title || document.title;
  byId("notes").textContent = notesOf();
  const parameters = data.parameters.map(([name, value]) => `${name} = ${show(value ?? NaN)}`);
  byId("parameters").textContent = parameters.length ? `Run with ${parameters.join(", ")}` : "";
  byId("source").hidden = !data.model;
  byId("credit").hidden = !data.licence;
}

function addOptions() {
  const offered = { forces: data.slots > 0, trails: trails.length > 0, strobe: true, follow: ownSize > 0 };
  byId("follow").checked = camera.follows = wantsFollowing;
  for (const [id, isOffered] of Object.entries(offered)) {
    byId(id).parentElement.hidden = !hasStage || !isOffered;
    byId(id).addEventListener("change", () => {
      camera.follows = byId("follow").checked;
      fitStage();
      repaint();
    });
  }
  stage.hidden = byId("zoom").hidden = !hasStage;
  document.querySelector("main").classList.toggle("bare", !hasStage);
}

slider.max = frames - 1;
slider.value = frameAt(Number(new URLSearchParams(location.hash.slice(1)).get("t") ?? NaN));
addTexts();
addSpeeds();
addEvents();
addOptions();
addPlots(seek);
watchStage(repaint);
slider.addEventListener("input", () => {
  setPlaying(null);
  repaint();
});
byId("play").addEventListener("click", play);
document.addEventListener("keydown", (event) => {
  if (event.key !== " " || event.target.matches("button, select, summary, [type=checkbox]")) return;
  event.preventDefault();
  play();
});
function resize() {
  if (hasStage) fitStage();
  plots.forEach((plot) => plot.graph?.resize());
  repaint();
}
resize();
new ResizeObserver(() => requestAnimationFrame(resize)).observe(byId("theatre"));
