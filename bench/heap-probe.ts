// Loaded into the bot with `--import`, to report its heap from outside.
process.on("SIGUSR2", () => {
  // Finalizers that one collection triggers leave garbage for the next.
  globalThis.gc?.();
  setTimeout(() => {
    globalThis.gc?.();
    console.log(`heap ${process.memoryUsage().heapUsed}`);
  }, 100);
});
