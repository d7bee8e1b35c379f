import { clamp, middle, type Box, type Point } from "./geometry";

/** The picture's point p is drawn at p × scale + (x, y). */
interface View extends Point {
  scale: number;
}

const leastScale = 0.04;
const mostScale = 2;
/** Below this, column names are too small to read. */
const readableScale = 0.62;
const crowdedScale = 0.75;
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

  /** Starts afresh, with all of `whole` if that can be read. */
  open(whole: Box, heart: Box): void {
    this.centerOn(middle(this.scaleFor(whole) < readableScale ? heart : whole), 1);
    this.reveal(whole, heart, false);
  }

  /**
   * Moves as little as brings `whole` into view. If it would be too small to read, the
   * view is filled with as much of it as fits, and `heart` is always among that.
   */
  reveal(whole: Box, heart = whole, gliding = true): void {
    const fitting = this.scaleFor(whole);
    const scale = Math.min(this.goal.scale, fitting >= readableScale ? fitting : crowdedScale);
    const axis = (start: "x" | "y", length: "width" | "height", room: number) => {
      let offset = this.goal[start] + middle(heart)[start] * (this.goal.scale - scale);
      for (const box of [whole, heart]) {
        const [atStart, atEnd] = [margin - box[start] * scale, room - margin - (box[start] + box[length]) * scale];
        offset = clamp(offset, Math.min(atStart, atEnd), Math.max(atStart, atEnd));
      }
      return offset;
    };
    this.move({ scale, x: axis("x", "width", this.frame.clientWidth), y: axis("y", "height", this.frame.clientHeight) }, gliding);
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
