/** An object whose every method goes through `call`. */
export function proxyOf<Api>(call: (method: string, input: unknown) => Promise<unknown>): Api {
  const get = (_: object, method: string): unknown =>
    // Without this, awaiting the proxy would call it.
    method === "then" ? undefined : (input: unknown) => call(method, input);
  return new Proxy({}, { get }) as Api;
}
