import { useEffect, useState } from "preact/hooks";
import type { Answers } from "./api";

export type Query = Record<string, string | number | boolean | string[]>;

/** Why there is no answer. The status is 0 if the server was not reached. */
export interface Problem {
  status: number;
  error: string;
  code?: string;
  hint?: string;
}

export interface Request<T> {
  /** The latest answer. While loading, it is that of an earlier question. */
  data?: T;
  problem?: Problem;
  loading: boolean;
  retry: () => void;
}

// Kept for the tab only, and never in a URL, so a shared link carries no secret.
const tokenKey = "headwater-token";
export const hasToken = () => sessionStorage.getItem(tokenKey) !== null;
export const setToken = (token: string) => sessionStorage.setItem(tokenKey, token);

/** Leaves out what is empty or false, and repeats a name for each item of a list. */
export function queryString(query: Query): string {
  const parameters = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    for (const item of [value].flat()) {
      if (item !== "" && item !== false) parameters.append(name, String(item));
    }
  }
  return parameters.toString().replaceAll("%3A", ":");
}

// Longer than the server's own limit by default, so that its error comes first. Each retry waits longer.
const patience = 20_000;

/** Whether asking again may help: the server was away or failed, or its answer broke off. */
export const isPassing = ({ status, code }: Problem) => (status === 0 && code !== "too_many_rows") || status >= 500 || status === 200;

type Outcome<R extends keyof Answers> = Pick<Request<Answers[R]>, "data" | "problem">;

async function ask<R extends keyof Answers>(url: string, signal: AbortSignal): Promise<Outcome<R>> {
  const token = sessionStorage.getItem(tokenKey);
  let status = 0;
  try {
    const response = await fetch(url, { signal, headers: token ? { Authorization: `Bearer ${token}` } : {} });
    status = response.status;
    const body: unknown = await response.json();
    return response.ok ? { data: body as Answers[R] } : { problem: { ...(body as Problem), status } };
  } catch {
    if (status === 0) return { problem: { status, error: "The server did not answer.", hint: "Check your connection, and that it is running." } };
    return { problem: { status, error: `The server's answer (HTTP ${status}) could not be read.`, hint: "A proxy may have answered in its place." } };
  }
}

/** Asks again whenever the query changes, abandoning the earlier request. A null query asks nothing. */
export function useRequest<R extends keyof Answers>(route: R, query: Query | null, delay = 0): Request<Answers[R]> {
  const url = query && `api/v1/${route}?${queryString(query)}`;
  const [attempt, setAttempt] = useState(0);
  const [last, setLast] = useState<{ url?: string; attempt?: number; data?: Answers[R]; problem?: Problem }>({});

  useEffect(() => {
    if (url === null) {
      setLast({});
      return undefined;
    }
    const abort = new AbortController();
    const wait = patience * Math.min(attempt + 1, 6);
    const deadline = setTimeout(() => {
      abort.abort();
      setLast({ url, attempt, problem: { status: 0, code: "timeout", error: `The server gave no answer within ${wait / 1000} seconds.` } });
    }, wait);
    const timer = setTimeout(() => {
      void ask<R>(url, abort.signal).then((outcome) => {
        clearTimeout(deadline);
        if (!abort.signal.aborted) setLast({ url, attempt, ...outcome });
      });
    }, delay);
    return () => {
      clearTimeout(timer);
      clearTimeout(deadline);
      abort.abort();
    };
  }, [url, attempt, delay]);

  const loading = url !== null && (last.url !== url || last.attempt !== attempt);
  return { data: last.data, problem: loading ? undefined : last.problem, loading, retry: () => setAttempt(attempt + 1) };
}
