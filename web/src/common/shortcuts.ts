import { useLayoutEffect } from "preact/hooks";

/** Binds single keys for as long as the component is shown, except while the user types or a dialog is open. */
export function useShortcuts(actions: Record<string, () => void>): void {
  useLayoutEffect(() => {
    const handle = (event: KeyboardEvent) => {
      const action = actions[event.key];
      const typing = event.target instanceof HTMLInputElement && (event.key !== "Escape" || event.target.value !== "");
      const modified = event.ctrlKey || event.metaKey || event.altKey;
      if (!action || typing || modified || event.defaultPrevented || document.querySelector("dialog[open]")) return;
      event.preventDefault();
      action();
    };
    addEventListener("keydown", handle);
    return () => removeEventListener("keydown", handle);
  });
}
