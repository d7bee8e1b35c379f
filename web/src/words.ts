import type { Direction, Domain, Flow, Kind } from "./api";
import { visible } from "./names";

export const flowWords: Record<Flow, string> = {
  IDENTITY: "copied",
  TRANSFORMATION: "transformed",
  AGGREGATION: "aggregated",
  FILTER: "filter",
  JOIN: "join",
  GROUP_BY: "group by",
  SORT: "sort",
  REFERENCE: "reference",
  "": "no columns",
};

export const flowMarks: Partial<Record<Flow, string>> = { TRANSFORMATION: "ƒ", AGGREGATION: "Σ" };
export const replacedMark = "↻";
export const bridgeMark = "⋯";
export const pageWords = new Map([["unused", "Unused columns"], ["gaps", "Gaps and blind spots"], ["tagged", "Tags"]]);
export const kindWords: Record<Kind, string> = { CTAS: "Create table as", CREATE_VIEW: "Create view", DML: "Write" };
export const domainWords: Record<Domain, string> = { TABLE: "Table", VIEW: "View", STAGE: "Stage", COLUMN: "Column" };
export const neighborWords: Record<Direction, string> = { upstream: "source", downstream: "target" };

const numbers = new Intl.NumberFormat("en");
export const number = (n: number) => numbers.format(n);
export const count = (n: number, noun: string) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
export const capitalized = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

/** A type as short as a card needs it: "timestamp" for "timestamp with time zone". */
export const typeWord = (type: string) => visible(type.replace("character varying", "varchar").replace(/[ (<].*?(\[\])?$/s, "$1").slice(0, 12));

export function duration(milliseconds: number): string {
  if (milliseconds < 1000) return `${Number(milliseconds.toPrecision(3))} ms`;
  if (milliseconds < 120_000) return `${Number((milliseconds / 1000).toPrecision(3))} s`;
  return `${number(Math.round(milliseconds / 60_000))} min`;
}

export const moment = (time: string) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" });

const units = [["year", 31_557_600], ["month", 2_629_800], ["day", 86_400], ["hour", 3600], ["minute", 60]] as const;

export function ago(time: string): string {
  const seconds = (Date.parse(time) - Date.now()) / 1000;
  const unit = units.find(([, length]) => Math.abs(seconds) >= length);
  return unit ? new Intl.RelativeTimeFormat("en").format(Math.trunc(seconds / unit[1]), unit[0]) : "just now";
}
