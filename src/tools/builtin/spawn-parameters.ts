import { z } from "zod";
import { thinking, word } from "../../config/values.ts";

const attachment = z.object({
  name: z.string(),
  content: z.string(),
  encoding: word(["utf8", "base64"]).optional(),
  mimeType: z.string().optional(),
});

/** The parameters of `sessions_spawn`. The descriptions are what a model reads. */
export const spawnParameters = z.object({
  task: z.string().trim().min(1).describe("All that the child needs to know"),
  runtime: word(["subagent", "acp"]).optional().describe("acp: an external coding agent"),
  agentId: z.string().optional().describe("For acp, the harness"),
  taskName: z
    .string()
    .regex(/^[a-z][a-z0-9_]{0,63}$/)
    .optional()
    .describe("A handle for the subagents tool"),
  label: z.string().trim().max(200).optional().describe("A name for people"),
  model: z.string().optional().describe("provider/id"),
  thinking: thinking.optional(),
  runTimeoutSeconds: z.number().min(0).max(31_536_000).optional(),
  thread: z.boolean().optional().describe("Give it a Discord thread"),
  mode: word(["run", "session"]).optional().describe("session stays in its thread for follow-ups"),
  cleanup: word(["keep", "delete"]).optional(),
  context: word(["isolated", "fork"]).optional().describe("fork: it starts from a copy of your transcript"),
  sandbox: word(["inherit", "require"]).optional(),
  cwd: z.string().optional(),
  worktree: z.boolean().optional().describe("Give it its own git worktree and branch, from your last commit"),
  resumeSessionId: z.string().trim().optional().describe("acp only"),
  streamTo: word(["parent"]).optional().describe("acp only: show its progress here"),
  attachments: z.array(attachment).optional(),
  attachAs: z.object({ mountPath: z.string().optional() }).optional(),
});
