import { clamp, type Point } from "./geometry";
import type { Viewport } from "./viewport";

/** A press that moves less than this is a click. */
const dragThreshold = 4;

/** Lets a drag pan, and a wheel or a pinch zoom, until the signal aborts. */
export function bindGestures(frame: HTMLElement, viewport: Viewport, signal: AbortSignal): void {
  const pointers = new Map<number, Point>();
  let dragged = false;
  const within = (event: MouseEvent): Point => {
    const { left, top } = frame.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  };
  const distance = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y);

  const press = (event: PointerEvent) => {
    if (event.button !== 0) return;
    if (pointers.size === 0) dragged = false;
    pointers.set(event.pointerId, within(event));
  };
  const move = (event: PointerEvent) => {
    const [before, now] = [pointers.get(event.pointerId), within(event)];
    if (!before || (!dragged && distance(before, now) < dragThreshold)) return;
    // Capture also turns the click that ends a drag away from the card beneath it.
    frame.setPointerCapture(event.pointerId);
    dragged = true;
    pointers.set(event.pointerId, now);
    const other = [...pointers.values()].find((point) => point !== now);
    if (other) viewport.zoomBy(distance(now, other) / Math.max(1, distance(before, other)), other);
    else viewport.panBy(now.x - before.x, now.y - before.y);
  };
  const release = (event: PointerEvent) => pointers.delete(event.pointerId);
  const wheel = (event: WheelEvent) => {
    event.preventDefault();
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 16;
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      viewport.panBy(-event.deltaX * pixels, 0);
      return;
    }
    // A pinch on a trackpad arrives as small steps of the wheel, with Control held.
    const rate = event.ctrlKey ? 0.01 : 0.002;
    viewport.zoomBy(Math.exp(clamp(-event.deltaY * pixels * rate, -0.4, 0.4)), within(event));
  };

  frame.addEventListener("pointerdown", press, { signal });
  frame.addEventListener("pointermove", move, { signal });
  frame.addEventListener("wheel", wheel, { signal, passive: false });
  addEventListener("pointerup", release, { signal });
  addEventListener("pointercancel", release, { signal });
}
