import { once } from "node:events";
import { createServer } from "node:http";
import { describe, expect, onTestFinished, test } from "vitest";
import { execTool } from "../../src/tools/builtin/exec.ts";
import { findOnPath } from "../../src/workspace/programs/find-program.ts";
import { createCaller } from "../tools/fixture.ts";
import { createSite, put } from "./fixture.ts";

describe.runIf(process.platform === "linux")("in the sandbox", { timeout: 90_000 }, () => {
  function siteFor(program: string, skip: (condition: boolean) => void, options = {}) {
    const site = createSite(options);
    skip(!findOnPath(program, site.settings) && !process.env.CI);
    const caller = createCaller(site, { sandboxed: true });
    return { ...site, run: (command: string) => caller.text(execTool, { command }) };
  }

  test("Python's multiprocessing works", async ({ skip }) => {
    const { run } = siteFor("python3", skip);
    expect(await run(`python3 -c 'import multiprocessing as m; print(m.Manager().list([7])[0])'`)).toBe("7");
  });

  test("Chromium renders a page", async ({ skip }) => {
    const { run, workspace } = siteFor("chromium", skip);
    put(workspace, { "page.html": "<body><script>document.write(6 * 7)</script>" });
    const flags = `--headless --disable-gpu --disable-background-networking${process.getuid?.() === 0 ? " --no-sandbox" : ""}`;
    expect(await run(`chromium ${flags} --dump-dom page.html 2>/dev/null`)).toContain("</script>42");
  });

  test("Java and Maven reach the operator's registry through the proxy", async ({ skip }) => {
    const asked: string[] = [];
    const upstream = createServer((request, response) => {
      asked.push(request.url ?? "");
      response.writeHead(404).end();
    }).listen(0, "127.0.0.1");
    onTestFinished(() => void upstream.close());
    await once(upstream, "listening");
    const { run, home, workspace } = siteFor("mvn", skip, {
      env: { HTTP_PROXY: `http://127.0.0.1:${upstream.address().port}` },
      config: { agents: { defaults: { workspace: "project", sandbox: { network: ["registries"] } } } },
    });
    const mirror = "<mirror><id>own</id><mirrorOf>*</mirrorOf><url>http://maven.example/all</url></mirror>";
    put(home, { ".m2/settings.xml": `<settings><mirrors>${mirror}</mirrors></settings>` });
    put(workspace, {
      "Get.java": `class Get { public static void main(String[] a) throws Exception { new java.net.URL("http://maven.example/java").openStream(); } }`,
    });
    await run("java Get.java; mvn -B -q org.example:plugin:1:run");
    expect(asked).toContain("http://maven.example/java");
    expect(asked).toContain("http://maven.example/all/org/example/plugin/1/plugin-1.pom");
  });
});
