import { clamp, middle, type Box, type Point } from "./geometry";

/** The picture's point p is drawn at p × scale + (x, y). */
interface View extends Point {
  scale: number;
}

const leastScale = 0.04;
const mostScale = 2;
/** Below this, column names are too small to read. */
const readableScale = 0.6;
const margin = 44;
const glideTime = 220;

/** Pans and zooms by moving one element, so that no card is drawn again. */
export class Viewport {
  /** Where the view is, or will be when its glide ends. */
  private goal: View = { x: 0, y: 0, scale: 1 };
  private now = this.goal;
  private glide = 0;
  private readonly watchers = new Set<() => void>();

  constructor(
    private readonly frame: HTMLElement,
    private readonly world: HTMLElement,
  ) {}

  /** The part of the picture that is in view. */
  get seen(): Box {
    const { x, y, scale } = this.now;
    return { x: -x / scale, y: -y / scale, width: this.frame.clientWidth / scale, height: this.frame.clientHeight / scale };
  }

  watch(watcher: () => void): () => void {
    this.watchers.add(watcher);
    return () => this.watchers.delete(watcher);
  }

  panBy(x: number, y: number, gliding = false): void {
    this.move({ ...this.goal, x: this.goal.x + x, y: this.goal.y + y }, gliding);
  }

  /** Makes up for a new layout, so that a card stays where it was on the screen. */
  hold(before: Point, after: Point): void {
    this.panBy((before.x - after.x) * this.goal.scale, (before.y - after.y) * this.goal.scale);
  }

  /** Zooms at once about a point of the frame, or glides about its middle. */
  zoomBy(factor: number, about?: Point): void {
    const { x, y } = about ?? { x: this.frame.clientWidth / 2, y: this.frame.clientHeight / 2 };
    const scale = clamp(this.goal.scale * factor, leastScale, mostScale);
    const ratio = scale / this.goal.scale;
    this.move({ scale, x: x - (x - this.goal.x) * ratio, y: y - (y - this.goal.y) * ratio }, !about);
  }

  centerOn({ x, y }: Point, scale = this.goal.scale, gliding = false): void {
    this.move({ scale, x: this.frame.clientWidth / 2 - x * scale, y: this.frame.clientHeight / 2 - y * scale }, gliding);
  }

  fit(box: Box): void {
    this.centerOn(middle(box), clamp(this.scaleFor(box), leastScale, 1), true);
  }

  /** Shows all of `whole` if that can be read, else as much of it as fits around `heart`. */
  open(whole: Box, heart: Box, gliding = false): void {
    const scale = this.scaleFor(whole) < readableScale ? 0.8 : Math.min(this.scaleFor(whole), 1);
    const [center, wanted] = [middle(whole), middle(heart)];
    const slackX = Math.max(0, whole.width - (this.frame.clientWidth - 2 * margin) / scale) / 2;
    const slackY = Math.max(0, whole.height - (this.frame.clientHeight - 2 * margin) / scale) / 2;
    const x = clamp(wanted.x, center.x - slackX, center.x + slackX);
    this.centerOn({ x, y: clamp(wanted.y, center.y - slackY, center.y + slackY) }, scale, gliding);
  }

  /** Moves as little as brings `whole` into view, or `heart` if the whole would be too small to read. */
  reveal(whole: Box, heart = whole): void {
    const fits = this.scaleFor(whole) >= Math.min(readableScale, this.goal.scale);
    const box = fits ? whole : heart;
    const scale = clamp(this.scaleFor(box), leastScale, this.goal.scale);
    const center = middle(box);
    const axis = (offset: number, mid: number, length: number, room: number) => {
      const half = (length * scale) / 2 + margin;
      return clamp(offset + mid * this.goal.scale, half, room - half) - mid * scale;
    };
    const x = axis(this.goal.x, center.x, box.width, this.frame.clientWidth);
    this.move({ scale, x, y: axis(this.goal.y, center.y, box.height, this.frame.clientHeight) }, true);
  }

  private scaleFor({ width, height }: Box): number {
    return Math.min((this.frame.clientWidth - 2 * margin) / width, (this.frame.clientHeight - 2 * margin) / height);
  }

  private move(goal: View, gliding: boolean): void {
    cancelAnimationFrame(this.glide);
    this.goal = goal;
    if (!gliding || matchMedia("(prefers-reduced-motion: reduce)").matches) {
      this.draw(goal);
      return;
    }
    const [from, began] = [this.now, performance.now()];
    const step = () => {
      const done = 1 - (1 - Math.min(1, (performance.now() - began) / glideTime)) ** 3;
      const between = (key: keyof View) => from[key] + (goal[key] - from[key]) * done;
      this.draw({ x: between("x"), y: between("y"), scale: between("scale") });
      if (done < 1) this.glide = requestAnimationFrame(step);
    };
    this.glide = requestAnimationFrame(step);
  }

  private draw(view: View): void {
    this.now = view;
    this.world.style.transform = `translate(${Math.round(view.x)}px, ${Math.round(view.y)}px) scale(${view.scale})`;
    this.world.classList.toggle("far", view.scale < 0.5);
    for (const watcher of this.watchers) watcher();
  }
}
