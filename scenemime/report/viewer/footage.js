// The phones' videos, kept in step with the timeline, with the body drawn over them.

const MAX_DRIFT = 0.25; // seconds by which a playing video may be off before it is made to jump

const pictureAt = (footage, seconds) => clamp(Math.round(seconds * footage.fps), 0, footage.times.length - 1);
const pictureCamera = (footage, picture) => footage.projections.slice(12 * picture, 12 * picture + 12);

/** One phone. Picture and body go onto one canvas together, so the body fits a video that lags as well. */
class Screen {
  constructor(footage, colour, paint) {
    const [width, height] = footage.size;
    const source = URL.createObjectURL(new Blob([blobBytes(footage.video)], { type: "video/mp4" }));
    this.video = element("video", { muted: true, playsInline: true, preload: "auto", src: source });
    this.canvas = element("canvas", { width, height });
    this.element = element("figure");
    this.element.style.setProperty("--aspect", width / height);
    this.element.append(
      this.video,
      this.canvas,
      element("figcaption", { className: "keyed", textContent: footage.label }, colour),
    );
    Object.assign(this, { footage, jumped: -Infinity, refused: false });
    const shown = (picture) => {
      this.canvas.dataset.picture = picture;
      paint(this, picture);
    };
    const settled = () => {
      const { paused, seeking, currentTime } = this.video;
      if (paused && !seeking) shown(pictureAt(footage, currentTime - 0.5 / footage.fps));
    };
    const presented = (_, { mediaTime }) => {
      if (!this.video.src) return;
      if (this.video.paused)
        settled(); // a report of an earlier picture may come after the seek has ended
      else shown(pictureAt(footage, mediaTime));
      this.video.requestVideoFrameCallback(presented);
    };
    this.video.requestVideoFrameCallback(presented);
    this.video.onseeked = this.video.onloadeddata = this.video.onpause = settled;
  }

  /** `speed` is 0 while the timeline stands. A video that may not play, as in iOS's low power mode, is stepped. */
  follow(seconds, speed) {
    const { video, footage } = this;
    const middle = (pictureAt(footage, seconds) + 0.5) / footage.fps;
    if (!speed || this.refused) {
      video.pause();
      if (Math.abs(video.currentTime - middle) > 0.1 / footage.fps && !(speed && video.seeking))
        video.currentTime = middle;
      return;
    }
    const wanted = seconds + 0.5 / footage.fps;
    if (video.playbackRate !== speed) video.playbackRate = speed;
    const drift = Math.abs(video.currentTime - wanted);
    if (!video.seeking && drift > MAX_DRIFT && (drift > 1 || performance.now() - this.jumped > 1000)) {
      video.currentTime = wanted;
      this.jumped = performance.now();
    }
    if (video.paused && !video.ended) video.play().catch((error) => (this.refused = error.name !== "AbortError"));
  }

  release() {
    const source = this.video.src;
    this.video.onseeked = this.video.onloadeddata = this.video.onpause = null;
    this.video.removeAttribute("src");
    this.video.load();
    URL.revokeObjectURL(source);
  }
}

/** All phones of a performance. They share one hidden WebGL canvas, since a browser allows only a few. */
class Screens {
  constructor(holder, palette) {
    Object.assign(this, { holder, palette, screens: [], figure: null });
  }

  show({ footage, figures, paths, start }) {
    this.screens.forEach((screen) => screen.release());
    this.figure?.geometry.release();
    if (footage.length) {
      this.gl ??= openContext(element("canvas"));
      this.shader ??= compile(this.gl, FIGURE);
    }
    this.figure = footage.length ? new Figure(this.gl, figures[0]) : null;
    this.start = start;
    const colourOf = ({ label }) => this.palette[paths.findIndex((path) => path.label === label) % this.palette.length];
    this.screens = footage.map((each) => new Screen(each, colourOf(each), this.paint.bind(this)));
    this.holder.replaceChildren(...this.screens.map((screen) => screen.element));
  }

  paint({ footage, video, canvas }, picture) {
    const camera = pictureCamera(footage, picture);
    beginFrame(this.gl, canvas.width, canvas.height);
    this.figure.moveTo(footage.times[picture] - this.start);
    this.figure.drawTranslucent(this.shader, {
      camera: clipMatrix(camera),
      eye: unproject(camera, 0, 0, 0),
      opacity: 0.5,
    });
    const context = canvas.getContext("2d");
    context.drawImage(video, 0, 0, canvas.width, canvas.height);
    context.drawImage(this.gl.canvas, 0, 0);
  }

  follow(seconds, speed) {
    this.screens.forEach((screen) => screen.follow(seconds, speed));
  }
}
