/** What to start. `env` adds to what every child inherits. */
export interface ProcessSpec {
  command: string;
  args: string[];
  cwd: string;
  env?: Record<string, string>;
}
