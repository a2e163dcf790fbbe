import { RESTJSONErrorCodes as Code } from "discord-api-types/v10";
import type { z } from "zod";

/** An answer other than success, as Discord would send it. */
export class ApiError extends Error {
  readonly status: number;
  readonly code: number;
  readonly errors: FormErrors | undefined;

  constructor(status: number, code: number, message: string, errors?: FormErrors) {
    super(message);
    this.status = status;
    this.code = code;
    this.errors = errors;
  }
}

type FormErrors = Record<string, { _errors: { code: string; message: string }[] }>;

// https://discord.com/developers/docs/topics/opcodes-and-status-codes#json
const REFUSALS = {
  unauthorized: [401, Code.GeneralError, "401: Unauthorized"],
  notFound: [404, Code.GeneralError, "404: Not Found"],
  unknownChannel: [404, Code.UnknownChannel, "Unknown Channel"],
  unknownGuild: [404, Code.UnknownGuild, "Unknown Guild"],
  unknownMember: [404, Code.UnknownMember, "Unknown Member"],
  unknownMessage: [404, Code.UnknownMessage, "Unknown Message"],
  unknownUser: [404, Code.UnknownUser, "Unknown User"],
  unknownEmoji: [400, Code.UnknownEmoji, "Unknown Emoji"],
  unknownWebhook: [404, Code.UnknownWebhook, "Unknown Webhook"],
  unknownInteraction: [404, Code.UnknownInteraction, "Unknown interaction"],
  tooManyFiles: [400, 30015, "Maximum number of attachments in a message reached (10)"],
  tooManyCommands: [400, 30032, "Maximum number of application commands reached (100)"],
  threadFull: [400, 30033, "Maximum number of thread participants has been reached (1000)"],
  tooLarge: [413, Code.RequestEntityTooLarge, "Request entity too large"],
  sendToForum: [400, 40058, "Cannot send a message in a forum channel"],
  alreadyAcknowledged: [400, 40060, "Interaction has already been acknowledged."],
  tagRequired: [400, 40067, "A tag is required to create a forum post in this channel"],
  missingAccess: [403, Code.MissingAccess, "Missing Access"],
  notTheAuthor: [403, 50005, "Cannot edit a message authored by another user"],
  emptyMessage: [400, Code.CannotSendAnEmptyMessage, "Cannot send an empty message"],
  missingPermissions: [403, Code.MissingPermissions, "Missing Permissions"],
  systemMessage: [403, 50021, "Cannot execute action on a system message"],
  wrongChannelType: [400, 50024, "Cannot execute action on this channel type"],
  invalidWebhookToken: [401, Code.InvalidWebhookToken, "Invalid Webhook Token"],
  threadArchived: [400, 50083, "Thread is archived"],
  invalidJson: [400, 50109, "The request body contains invalid JSON."],
  replyWithoutHistory: [400, 160002, "Cannot reply without permission to read message history"],
  threadExists: [400, 160004, "A thread has already been created for this message"],
  threadLocked: [403, Code.ThreadLocked, "Thread is locked"],
  tooManyThreads: [400, 160006, "Maximum number of active threads reached"],
} as const;

export function refusal(reason: keyof typeof REFUSALS): ApiError {
  const [status, code, message] = REFUSALS[reason];
  return new ApiError(status, code, message);
}

export function invalidField(path: string, message: string, code = "INVALID"): ApiError {
  const errors = { [path]: { _errors: [{ code, message }] } };
  return new ApiError(400, Code.InvalidFormBodyOrContentType, "Invalid Form Body", errors);
}

export function parseForm<T>(schema: z.ZodType<T>, body: unknown): T {
  const result = schema.safeParse(body);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw invalidField(issue?.path.join(".") || "body", issue?.message ?? "Invalid");
}
