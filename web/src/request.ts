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

async function ask<R extends keyof Answers>(url: string, signal: AbortSignal): Promise<Pick<Request<Answers[R]>, "data" | "problem">> {
  const token = sessionStorage.getItem(tokenKey);
  let status = 0;
  try {
    const response = await fetch(url, { signal, headers: token ? { Authorization: `Bearer ${token}` } : {} });
    status = response.status;
    const body: unknown = await response.json();
    return response.ok ? { data: body as Answers[R] } : { problem: { ...(body as Problem), status } };
  } catch {
    const error = status === 0 ? "The server did not answer." : `The server's answer (HTTP ${status}) could not be read.`;
    return { problem: { status, error, hint: "Check that it is still running." } };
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
    const timer = setTimeout(() => {
      void ask<R>(url, abort.signal).then((outcome) => {
        if (!abort.signal.aborted) setLast({ url, attempt, ...outcome });
      });
    }, delay);
    return () => {
      clearTimeout(timer);
      abort.abort();
    };
  }, [url, attempt, delay]);

  const loading = url !== null && (last.url !== url || last.attempt !== attempt);
  return { data: last.data, problem: loading ? undefined : last.problem, loading, retry: () => setAttempt(attempt + 1) };
}
