import { Refusal } from "../base/errors.ts";

/** A remote server no longer knows this connection, and did not run the call. A new connection can. */
export class SessionExpired extends Refusal {
  override readonly name = "SessionExpired";
}
