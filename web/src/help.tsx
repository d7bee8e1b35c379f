import type { RefObject } from "preact";
import { IconButton } from "./common/controls";

const shortcuts: [keys: string[], does: string][] = [
  [["/"], "Search"],
  [["↑", "↓"], "Move between columns and tables"],
  [["←", "→"], "Go to a source or a target"],
  [["Enter"], "Light a column's path, or open a table"],
  [["Shift", "← ↑ ↓ →"], "Pan"],
  [["+", "−"], "Zoom"],
  [["F"], "Fit the whole graph"],
  [["I"], "Indirect lineage on or off"],
  [["C"], "Columns on or off"],
  [["Esc"], "Close the panel, then clear the path"],
];

export function Help({ dialog }: { dialog: RefObject<HTMLDialogElement | null> }) {
  const close = () => dialog.current?.close();
  return (
    <dialog ref={dialog} class="help" aria-labelledby="help-title" onClick={(event) => event.target === dialog.current && close()}>
      <div>
        <header>
          <h2 id="help-title">Finding your way</h2>
          <IconButton icon="close" label="Close help" onClick={close} />
        </header>
        <p>
          Data flows from left to right. Click a <b>column</b> to light its whole path and see who uses it, a <b>line</b> for the statement behind it, and a{" "}
          <b>+</b> for one more hop. Double-click a table to start from it. Drag to pan, and scroll to zoom.
        </p>
        <dl>
          {shortcuts.map(([keys, does]) => (
            <div key={does}>
              <dt>
                {keys.map((key) => (
                  <kbd key={key}>{key}</kbd>
                ))}
              </dt>
              <dd>{does}</dd>
            </div>
          ))}
        </dl>
        <footer>
          <a href="api/openapi.json">API description</a>
          <a href="licenses.txt">Licences of bundled libraries</a>
        </footer>
      </div>
    </dialog>
  );
}
