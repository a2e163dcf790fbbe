/** For the suites that run the bot inside the test's own process. */
export const IN_PROCESS = {
  // Bobbin has no module-level state, and loading it anew for each file would take a third of the time.
  isolate: false,
  // Node forks to start a program, and a task starts git a hundred times. A fork copies the page tables of malloc's
  // heap, so that is kept in huge pages and in one piece, with large buffers outside it.
  env: { GLIBC_TUNABLES: "glibc.malloc.hugetlb=1:glibc.malloc.arena_max=1:glibc.malloc.mmap_threshold=262144" },
  // The suites share the compiled source.
  experimental: { fsModuleCache: true },
};
