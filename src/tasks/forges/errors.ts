import { z } from "zod";
import { MINUTE, SECOND } from "../../base/clock.ts";
import { Refusal } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";

export class ForgeError extends Refusal {
  /** The forge's answer, if it gave one. */
  readonly status?: number;
  /** It is down, answers oddly or has limited the rate: the same request may work later. */
  readonly mayPass: boolean;

  constructor(message: string, { status, mayPass = false }: { status?: number; mayPass?: boolean } = {}) {
    super(message);
    this.status = status;
    this.mayPass = mayPass;
  }
}

/** For a `catch`: these answers mean that there is no such thing, or none that the token may see. */
export function noneOn(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof ForgeError && !error.mayPass && statuses.includes(error.status ?? 0)) return undefined;
    throw error;
  };
}

const complaint = z.object({
  message: z.string(),
  errors: z.array(z.union([z.string(), z.object({ message: z.string().optional() })])).nullish(),
});

/** What the body of a refusal says. A proxy's page of HTML says nothing. */
export async function complaintIn(response: Response): Promise<string> {
  const { message, errors } = complaint.safeParse(await response.json().catch(() => undefined)).data ?? {};
  const details = (errors ?? []).map((error) => (typeof error === "string" ? error : error.message));
  return [message, ...details].filter(Boolean).join(": ") || response.statusText;
}

/** How long a rate limit lasts, if this is one: https://docs.github.com/rest/using-the-rest-api/rate-limits-for-the-rest-api */
export function rateLimitIn({ status, headers }: Response, said: string): number | undefined {
  if (status !== 403 && status !== 429) return undefined;
  const seconds = Number(headers.get("retry-after"));
  if (seconds > 0) return seconds * SECOND;
  // Both times are the forge's own.
  const untilReset = Number(headers.get("x-ratelimit-reset")) * SECOND - Date.parse(headers.get("date") ?? "");
  if (headers.get("x-ratelimit-remaining") === "0" && untilReset > 0) return untilReset + SECOND;
  return status === 429 || /rate limit/i.test(said) ? MINUTE : undefined;
}

interface Attempt {
  host: string;
  repo: string;
  /** Such as "read the checks". */
  doing: string;
}

export function refusalFor({ host, repo, doing }: Attempt, status: number, said: string): ForgeError {
  const error = (message: string, mayPass = false): ForgeError => new ForgeError(message, { status, mayPass });
  const words = quote(said, 200);
  if (status >= 500) return error(`${host} is down (${status}). Wait until it is back.`, true);
  if (status === 401)
    return error(
      `${host} refuses the token: it is revoked or has expired. Renew \`forge.token\`, and run \`/admin reload\`.`,
    );
  if (status === 403) return error(`The token may not ${doing} in ${quote(repo)}: ${words}. Give it that right.`);
  if (status === 404)
    return error(
      `Bobbin cannot ${doing}: ${quote(repo)} is gone, or hidden from the token. Check \`forge.repo\` and the token's access.`,
    );
  return error(`${host} refused to ${doing}: ${words}. Mend that there, and try again.`);
}
