import type { APIEmbed } from "discord-api-types/v10";
import { z } from "zod";
import { topLevelComponent } from "./components.ts";
import { lengthOf, snowflake, text, typedAs } from "./fields.ts";

const embed = typedAs<APIEmbed>(
  z.looseObject({
    title: text(0, 256).nullish(),
    description: text(0, 4096).nullish(),
    footer: z.looseObject({ text: text(0, 2048) }).nullish(),
    author: z.looseObject({ name: text(0, 256) }).nullish(),
    fields: z
      .array(z.looseObject({ name: text(0, 256), value: text(0, 1024) }))
      .max(25)
      .nullish(),
  }),
);

function embedTexts({ title, description, footer, author, fields }: APIEmbed): (string | undefined)[] {
  return [
    title,
    description,
    footer?.text,
    author?.name,
    ...(fields ?? []).flatMap(({ name, value }) => [name, value]),
  ];
}

const allowedMentions = z
  .object({
    parse: z.array(z.enum(["users", "roles", "everyone"])).nullish(),
    users: z.array(snowflake).max(100).nullish(),
    roles: z.array(snowflake).max(100).nullish(),
    replied_user: z.boolean().nullish(),
  })
  .refine(
    (allowed) => !allowed.parse?.some((kind) => kind !== "everyone" && allowed[kind]?.length),
    "parse and a list of ids of the same kind are mutually exclusive",
  );

export const messageBody = z.object({
  content: text(0, 2000).nullish(),
  embeds: z
    .array(embed)
    .max(10)
    .refine((embeds) => lengthOf(...embeds.flatMap(embedTexts)) <= 6000, "Embed size exceeds maximum size of 6000")
    .nullish(),
  components: z.array(topLevelComponent).nullish(),
  attachments: z.array(z.object({ id: z.union([z.string(), z.int()]) })).nullish(),
  allowed_mentions: allowedMentions.nullish(),
  flags: z.int().nullish(),
});

export const channelMessageBody = messageBody.extend({
  nonce: z.union([text(0, 25), z.int()]).nullish(),
  enforce_nonce: z.boolean().nullish(),
  message_reference: z.object({ message_id: snowflake, fail_if_not_exists: z.boolean().nullish() }).nullish(),
});

export const historyQuery = z
  .object({
    limit: z.coerce.number().int().min(1).max(100).default(50),
    before: snowflake.optional(),
    after: snowflake.optional(),
    around: snowflake.optional(),
  })
  .refine(
    ({ before, after, around }) => [before, after, around].filter(Boolean).length <= 1,
    "before, after and around are mutually exclusive",
  );

export type AllowedMentions = z.infer<typeof allowedMentions>;
export type MessageBody = z.infer<typeof messageBody>;
export type ChannelMessageBody = z.infer<typeof channelMessageBody>;
