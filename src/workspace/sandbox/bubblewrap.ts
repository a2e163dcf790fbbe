import { statSync } from "node:fs";
import { join, relative } from "node:path";
import type { Mount, SandboxRules } from "./confinement.ts";
import { ancestorsOf, holds } from "./real-path.ts";

/** The network is not among them: a process joins its session's. */
const ISOLATION = [
  ...["--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"],
  ...["--cap-drop", "ALL", "--new-session", "--die-with-parent", "--proc", "/proc", "--dev", "/dev"],
];

/** What shows at a path: something of the host's or, with no source, nothing. */
type Layer = Mount | { target: string; source?: undefined; writable: false; isFile: boolean };

/** Bubblewrap's options for a machine that starts empty. `tmp` is what shows as its `/tmp`. */
export function bubblewrapOptions(rules: SandboxRules, tmp?: string): string[] {
  const layers = new Layers(rules, tmp);
  const ordered = layers.outermostFirst();
  const links = [...rules.links, ["/var/tmp", "/tmp"] as const].filter(([path]) => !layers.around(path)?.source);
  // Until the mounts inside them are made, the empty folders have to be writable.
  const empty = ordered.filter((layer) => layer.source === undefined && !layer.isFile).map(({ target }) => target);
  return [
    ...ISOLATION,
    ...ordered.flatMap(optionsOf),
    ...[...new Map(links)].flatMap(([path, target]) => ["--symlink", target, path]),
    ...[...(layers.around("/") ? [] : ["/"]), ...empty].flatMap((folder) => ["--remount-ro", folder]),
  ];
}

function optionsOf(layer: Layer): string[] {
  if (layer.source !== undefined) return [layer.writable ? "--bind" : "--ro-bind", layer.source, layer.target];
  return layer.isFile ? ["--ro-bind", "/dev/null", layer.target] : ["--tmpfs", layer.target];
}

/** Decides what is mounted where. */
class Layers {
  readonly #byTarget = new Map<string, Layer>();

  constructor({ allowRead, allowWrite, denyRead, denyWrite, mounts, links }: SandboxRules, tmp: string | undefined) {
    const inPlace = (path: string, writable: boolean): Mount => ({ source: path, target: path, writable });
    if (tmp) this.#add({ source: tmp, target: "/tmp", writable: true });
    for (const path of allowWrite) this.#add(inPlace(path, true));
    for (const path of allowRead) if (!this.#byTarget.has(path)) this.#add(inPlace(path, false));
    for (const mount of mounts) this.#add(mount);
    for (const path of outermostFirst(denyRead)) this.#hide(path);
    for (const path of denyWrite) {
      const around = this.around(path);
      const isReplaced = mounts.some(({ target }) => target === path);
      if (around?.writable && around.source === around.target && !isReplaced) this.#add(inPlace(path, false));
    }
    // What is read-only inside something visible needs no mount of its own, and must not take away writing.
    for (const path of allowRead) {
      const [layer, outer] = [this.#byTarget.get(path), this.#above(path)];
      const isImplied = outer !== undefined && outer.source === outer.target && !denyWrite.includes(path);
      if (layer?.source === path && !layer.writable && isImplied) this.#byTarget.delete(path);
    }
    for (const path of [...this.#byTarget.keys(), ...links.keys()]) this.#fixInPlace(path, tmp);
  }

  /** The innermost layer that holds the path. */
  around(path: string): Layer | undefined {
    return this.#byTarget.get(path) ?? this.#above(path);
  }

  outermostFirst(): Layer[] {
    return outermostFirst([...this.#byTarget.keys()]).flatMap((target) => this.#byTarget.get(target) ?? []);
  }

  #above(path: string): Layer | undefined {
    const nearest = [...ancestorsOf(path), "/"].find((folder) => folder !== path && this.#byTarget.has(folder));
    return nearest === undefined ? undefined : this.#byTarget.get(nearest);
  }

  #add(layer: Layer): void {
    this.#byTarget.set(layer.target, layer);
  }

  /** Covers a path of the host's wherever it would show, unless that very path was opened. */
  #hide(path: string): void {
    for (const layer of [...this.#byTarget.values()]) {
      if (layer.source === undefined || layer.source === path || !holds(layer.source, path)) continue;
      const target = join(layer.target, relative(layer.source, path));
      const stats = this.around(target) === layer ? statSync(path, { throwIfNoEntry: false }) : undefined;
      if (stats) this.#add({ target, writable: false, isFile: !stats.isDirectory() });
    }
  }

  /**
   * A process could rename a folder above a mount, and the next one would find that path uncovered, or a link in its
   * place. So each such folder becomes a mount too, which cannot be renamed.
   */
  #fixInPlace(path: string, tmp: string | undefined): void {
    const outer = this.#above(path);
    if (outer?.source === undefined || !outer.writable) return;
    const between = ancestorsOf(path).filter((folder) => folder !== outer.target && holds(outer.target, folder));
    // The host's /tmp is not there to be shown, so what lies in it gets an empty folder around it.
    if (outer.source === tmp) {
      for (const target of between.slice(-1)) this.#add({ target, writable: false, isFile: false });
      return;
    }
    if (!this.#byTarget.has(path)) return;
    for (const target of between) {
      this.#add({ source: join(outer.source, relative(outer.target, target)), target, writable: true });
    }
  }
}

function outermostFirst(paths: string[]): string[] {
  return [...new Set(paths)].sort((a, b) => a.length - b.length);
}
