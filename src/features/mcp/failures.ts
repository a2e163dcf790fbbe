import { Refusal } from "../../base/errors.ts";

/** A remote server no longer knows this connection, and did not run the call. A new connection can. */
export class SessionExpired extends Refusal {
  override readonly name = "SessionExpired";
}

/** The server turned down the first request, as one does that speaks only another revision of the protocol. */
export class HandshakeRefused extends Refusal {
  override readonly name = "HandshakeRefused";
}
