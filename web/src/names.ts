import type { Named } from "./api";

const unquote = (part: string) => (part.startsWith('"') ? part.slice(1, -1).replaceAll('""', '"') : part);
const quote = (part: string) => (/^[a-z_][a-z0-9_]*$/.test(part) ? part : `"${part.replaceAll('"', '""')}"`);

export const idOf = ({ namespace, object }: Named) => `${quote(namespace)}:${object}`;

export function namedBy(id: string): Named {
  const [, namespace = "", object = id] = /^("(?:[^"]|"")*"|[a-z0-9_]+):(.*)$/s.exec(id) ?? [];
  return { namespace: unquote(namespace), object };
}

/** The name as the command line and SQL take it. */
export const fullName = (object: string, column: string) => (column ? `${object}.${quote(column)}` : object);

/** Splits a qualified name into its last part and the rest, for display. */
export function nameParts(object: string): { title: string; scope: string } {
  if (object.startsWith("@")) return { title: visible(object), scope: "" };
  const parts = object.match(/"(?:[^"]|"")*"|[^.]+/g) ?? [];
  return { title: visible(unquote(parts.at(-1) ?? "")), scope: visible(parts.slice(0, -1).join(".")) };
}

export const titleOf = (id: string) => nameParts(namedBy(id).object).title;

/** Spells out characters that are invisible or that reorder text, with which one name could pass for another. */
export function visible(text: string): string {
  return text.replace(/[\p{Cc}\u200b\u202a-\u202e\u2066-\u2069\ufeff]/gu, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x100 ? `\\x${code.toString(16).padStart(2, "0")}` : `\\u${code.toString(16)}`;
  });
}
