/** For the suites that run the bot inside the test's own process. */
export const IN_PROCESS = {
  // Bobbin has no module-level state, and loading it anew for each file would take a third of the time.
  isolate: false,
  // Node forks to start a program, and a task starts git a hundred times. With huge pages a fork has far less to copy.
  env: { GLIBC_TUNABLES: "glibc.malloc.hugetlb=1" },
  // The suites share the compiled source.
  experimental: { fsModuleCache: true },
};
