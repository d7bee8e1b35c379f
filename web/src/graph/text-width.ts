const ruler = document.createElement("canvas").getContext("2d");
let family: string | undefined;

/** How wide text is in the page's font, which is the system's, and so differs much between readers. */
export function textWidth(text: string, weightAndSize: string): number {
  if (!ruler) return 0;
  family ??= getComputedStyle(document.body).fontFamily;
  ruler.font = `${weightAndSize} ${family}`;
  return Math.ceil(ruler.measureText(text).width);
}
