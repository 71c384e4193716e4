// Puts the page together, and draws whenever something has changed.

class Viewer {
  constructor(data, room) {
    const changed = () => (this.stale = true);
    this.data = data;
    this.stage = new Stage(byId("view"), byId("labels"), room, data.palette, changed);
    this.screens = new Screens(byId("screens"), data.palette);
    this.timeline = new Timeline(changed);
    this.picker = byId("picker");
    this.picker.onchange = () => this.pick().catch(fail);
    byId("footage-switch").append(toggle("Body", true, (on) => byId("screens").classList.toggle("bare", !on)));
    new ResizeObserver(changed).observe(byId("view"));
    this.showSwitches();
  }

  async pick() {
    const index = this.picker.selectedIndex;
    const performance = await unpack(this.data.performances[index]);
    if (index !== this.picker.selectedIndex) return; // another was picked meanwhile
    this.stage.show(performance);
    this.screens.show(performance);
    this.timeline.show(performance, Math.max(...this.stage.figures.map((figure) => figure.seconds)));
    byId("footage").hidden = !performance.footage.length;
    document.querySelectorAll(".about").forEach((about, number) => (about.hidden = number !== index));
    this.showSwitches();
  }

  showSwitches() {
    const { stage } = this;
    const switchFor = (label, owner, name, colour) =>
      toggle(label, owner[name], (on) => ((owner[name] = on), (this.stale = true)), colour);
    const switches = [
      ...stage.figures.map((figure) => switchFor(figure.rig.label, figure, "shown", figure.rig.colour)),
      stage.shapes && switchFor("Collision shapes", stage.switches, "shapes"),
      (stage.scan || stage.paths.length) && switchFor("Phone paths", stage.switches, "phones"),
    ];
    byId("switches").replaceChildren(...switches.filter(Boolean));
    if (stage.room && stage.figures.length)
      byId("overview").replaceChildren(toggle("Whole room", false, (on) => stage.overview(on)));
  }

  /** Runs once for each refresh of the screen. */
  tick(now, before = now) {
    const { timeline } = this;
    timeline.advance(Math.min((now - before) / 1000, 1));
    this.screens.follow(timeline.seconds, timeline.rate);
    if (this.stale && this.stage.canvas.clientWidth) {
      this.stale = false;
      this.stage.draw(timeline.seconds);
      timeline.display(this.stage.canvas);
    }
    requestAnimationFrame((next) => this.tick(next, now));
  }
}

function fail(error) {
  Object.assign(byId("status"), { hidden: false, textContent: `The 3D view cannot be shown: ${error.message}.` });
  throw error;
}

async function main() {
  const data = JSON.parse(byId("data").textContent);
  if (data.learning) {
    new Chart(byId("success-chart"), data.learning.success, { top: 100, dots: true });
    new Chart(byId("mpjpe-chart"), data.learning.mpjpe_global_mm, { dots: true });
  }
  byId("status").textContent = "Loading…";
  const viewer = new Viewer(data, await unpack(data.room));
  if (data.performances.length) {
    await viewer.pick();
    viewer.timeline.play(true);
  }
  byId("status").hidden = true;
  requestAnimationFrame((now) => viewer.tick(now));
}

main().catch(fail);
