import { visible } from "../names";
import { CopyButton, IconButton } from "./controls";

/** A header, and then the rows. */
export type Sheet = string[][];

/** A cell stays on one line, and one that a spreadsheet would take for a formula gets an apostrophe. */
function cell(text: string): string {
  const line = visible(text.replace(/\s+/g, " "));
  return /^\s*[=+\-@＝＋－＠]/.test(line) ? `'${line}` : line;
}

const quoted = (text: string) => `"${text.replaceAll('"', '""')}"`;

/** Copies a list with tabs between its cells, or saves it as CSV. Both have every row, whatever is shown. */
export function Export({ file, sheet }: { file: string; sheet: () => Sheet }) {
  // A spreadsheet takes the quotes off a pasted cell that starts with one, and would then run a formula.
  const pasted = (text: string) => (text.startsWith('"') ? quoted(cell(text)) : cell(text));
  const copied = () => sheet().map((row) => row.map(pasted).join("\t")).join("\n");
  const save = () => {
    const lines = sheet().map((row) => `${row.map((text) => quoted(cell(text))).join(",")}\r\n`);
    const link = document.createElement("a");
    // Excel needs the byte order mark to read UTF-8.
    link.href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
    link.download = `${file}.csv`;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  };
  return (
    <>
      <CopyButton label="Copy the list" text={copied} />
      <IconButton icon="save" label="Save the list as CSV" onClick={save} />
    </>
  );
}
