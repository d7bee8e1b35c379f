import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { hrefOf, navigate, type Route } from "../route";
import { Icon, type IconName } from "./icon";

export const classes = (...names: (string | false | undefined)[]) => names.filter(Boolean).join(" ");

/** A real link, so that it can be copied or opened in another tab. */
export function RouteLink(props: { to: Route; class?: string; title?: string; children: ComponentChildren }) {
  const follow = (event: MouseEvent) => {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(props.to);
  };
  return (
    <a href={hrefOf(props.to)} class={props.class} title={props.title} onClick={follow}>
      {props.children}
    </a>
  );
}

export function IconButton({ icon, label, onClick }: { icon: IconName; label: string; onClick: () => void }) {
  return (
    <button type="button" class="icon-button" aria-label={label} title={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}

export function CopyButton({ icon = "copy", label, text }: { icon?: IconName; label: string; text: () => string }) {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    if (!copied) return undefined;
    const timer = setTimeout(() => setCopied(false), 1500);
    return () => clearTimeout(timer);
  }, [copied]);
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text());
      setCopied(true);
    } catch {
      // Browsers keep the clipboard from pages that come by plain HTTP from another machine.
      prompt(label, text());
    }
  };
  return <IconButton icon={copied ? "check" : icon} label={copied ? "Copied" : label} onClick={() => void copy()} />;
}

export function Switch(props: { label: string; title: string; on: boolean; onChange: (on: boolean) => void }) {
  return (
    <button type="button" role="switch" class="switch" aria-checked={props.on} title={props.title} onClick={() => props.onChange(!props.on)}>
      <span class="switch-track" />
      {props.label}
    </button>
  );
}
