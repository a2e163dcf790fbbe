import { ChannelType } from "discord-api-types/v10";
import { z } from "zod";
import { snowflake, text } from "./fields.ts";
import { messageBody } from "./message.ts";

const name = z.string().trim().pipe(text(1, 100));

const threadSettings = {
  auto_archive_duration: z
    .literal([60, 1440, 4320, 10080])
    .nullish()
    .transform((minutes) => minutes ?? undefined),
  applied_tags: z.array(snowflake).max(5).optional(),
};

export const newThreadBody = z.object({
  name,
  ...threadSettings,
  type: z.literal([ChannelType.AnnouncementThread, ChannelType.PublicThread, ChannelType.PrivateThread]).optional(),
  message: messageBody.optional(),
});

export const channelChanges = z.object({
  name: name.optional(),
  ...threadSettings,
  archived: z.boolean().optional(),
  locked: z.boolean().optional(),
});

export const archiveQuery = z.object({
  limit: z.coerce.number().int().min(2).max(100).default(50),
  before: z.iso.datetime({ offset: true }).optional(),
});

export type NewThreadBody = z.infer<typeof newThreadBody>;
