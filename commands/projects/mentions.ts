import { Refusal } from "../../src/base/errors.ts";
import { oneLine } from "../../src/base/text.ts";
import type { MessageClaim } from "../../src/discord/inbound/claim.ts";
import { BARE_TASK } from "../../src/domain/spawn.ts";
import type { Projects } from "../../src/tasks/projects/projects.ts";
import type { MessageTasks } from "./message-tasks.ts";

/** Which of people's messages in a project's channel start a task. */
export const taskMessages = (projects: Projects, tasks: MessageTasks): MessageClaim => ({
  // A forum post's first message has the post's id.
  listensTo: ({ id, channel_id }) =>
    projects.all.some(
      ({ start, channels }) => start === "message" && (id === channel_id || channels.includes(channel_id)),
    ),

  wants({ id }, place, isAddressed) {
    const project = projects.at(place);
    const isOpening = !place.parentId || id === place.channelId;
    return project !== undefined && (isAddressed || (project.start === "message" && isOpening));
  },

  async take(message, { ownWords, readDiscussion }) {
    const { id, place, text, background, files } = message;
    if (!text && !background && files.length === 0)
      throw new Refusal("Say what should be done, in the same message as the mention.");
    // A forum post or a thread is the task's own. In a channel, the thread takes the message's id.
    const threadId = place.parentId ? place.channelId : id;
    // A bare mention is about what it replies to.
    const quoted = text ? undefined : /^> (.+)/m.exec(background)?.[1];
    const { files: pictures, ...discussion } = await readDiscussion();
    await tasks.start({
      ...message,
      text: text || BARE_TASK,
      label: quoted && oneLine(quoted, 60),
      files: [...files, ...pictures],
      threadId,
      discussion,
      ownWords,
      mention: { messageId: id, ownFiles: files.map(({ blobId }) => blobId) },
    });
  },
});
