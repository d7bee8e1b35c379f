const paths = {
  TABLE: "M3.5 2.5h9a1 1 0 0 1 1 1v9a1 1 0 0 1-1 1h-9a1 1 0 0 1-1-1v-9a1 1 0 0 1 1-1zM2.5 6.2h11M2.5 9.8h11M6.5 6.2v7.3",
  VIEW: "M1.5 8S4 3.5 8 3.5 14.5 8 14.5 8 12 12.5 8 12.5 1.5 8 1.5 8zM6 8a2 2 0 1 0 4 0 2 2 0 0 0-4 0",
  STAGE: "M2 4.5a1 1 0 0 1 1-1h3L7.5 5H13a1 1 0 0 1 1 1v6a1 1 0 0 1-1 1H3a1 1 0 0 1-1-1z",
  COLUMN: "M6 2.5h4a1 1 0 0 1 1 1v9a1 1 0 0 1-1 1H6a1 1 0 0 1-1-1v-9a1 1 0 0 1 1-1zM5 6.2h6M5 9.8h6",
  search: "M2.5 7a4.5 4.5 0 1 0 9 0 4.5 4.5 0 0 0-9 0M10.3 10.3l3.2 3.2",
  close: "M4 4l8 8M12 4l-8 8",
  plus: "M8 3.5v9M3.5 8h9",
  minus: "M3.5 8h9",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  center: "M4 8a4 4 0 1 0 8 0 4 4 0 0 0-8 0M8 1.5v4M8 10.5v4M1.5 8h4M10.5 8h4",
  sun: "M5.3 8a2.7 2.7 0 1 0 5.4 0 2.7 2.7 0 0 0-5.4 0M8 1.5v1.2M8 13.3v1.2M1.5 8h1.2M13.3 8h1.2M3.4 3.4l.8.8M11.8 11.8l.8.8M3.4 12.6l.8-.8M11.8 4.2l.8-.8",
  moon: "M13.5 9.5a5.7 5.7 0 1 1-7-7 4.8 4.8 0 0 0 7 7z",
  help: "M1.8 8a6.2 6.2 0 1 0 12.4 0A6.2 6.2 0 0 0 1.8 8M6.2 6.4C6.4 4 10 4.3 9.8 6.5 9.7 7.7 8 7.7 8 9M8 11.2v.1",
  link: "M6.5 9.5l3-3M7.3 4.5l1-1a3 3 0 0 1 4.2 4.2l-1 1M8.7 11.5l-1 1a3 3 0 0 1-4.2-4.2l1-1",
  copy: "M6.5 5.5h6a1 1 0 0 1 1 1v6a1 1 0 0 1-1 1h-6a1 1 0 0 1-1-1v-6a1 1 0 0 1 1-1zM2.5 10.5v-7a1 1 0 0 1 1-1h7",
  check: "M3 8.5l3.2 3L13 4.5",
  warning: "M8 2.2l6.3 11H1.7zM8 6.5v3M8 11.3v.1",
  lock: "M4.5 7h7a1 1 0 0 1 1 1v4.5a1 1 0 0 1-1 1h-7a1 1 0 0 1-1-1V8a1 1 0 0 1 1-1zM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
  arrow: "M3 8h10M9.5 4.5L13 8l-3.5 3.5",
  save: "M8 2.5v8M4.8 7.5L8 10.7l3.2-3.2M3 13.5h10",
  tag: "M2.5 2.5h5l6 6-5 5-6-6zM5.3 5.3v.1",
  code: "M5.5 4.5L2 8l3.5 3.5M10.5 4.5L14 8l-3.5 3.5",
};

export type IconName = keyof typeof paths;

/** An icon is decoration unless it has a label. */
export function Icon({ name, label }: { name: IconName; label?: string }) {
  return (
    <svg class={`icon icon-${name.toLowerCase()}`} viewBox="0 0 16 16" role={label ? "img" : undefined} aria-hidden={!label}>
      {label && <title>{label}</title>}
      <path d={paths[name]} />
    </svg>
  );
}
