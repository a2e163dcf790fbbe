import { RESTJSONErrorCodes as Code, DiscordAPIError } from "discord.js";
import { messageOf } from "../base/errors.ts";

/**
 * - `passing`: Discord did not answer, or failed. It may have acted all the same.
 * - `barred`: Discord or its edge refused, for a reason that is not known to last.
 * - `gone`: the channel is deleted or locked.
 * - `forbidden`: a permission is missing, which somebody may grant.
 * - `rejected`: Discord will never take this request.
 */
export type FailureKind = "passing" | "barred" | "gone" | "forbidden" | "rejected";

// https://discord.com/developers/docs/topics/opcodes-and-status-codes#json
const GONE: unknown[] = [
  Code.UnknownChannel,
  Code.UnknownGuild,
  Code.ThreadLocked,
  Code.CannotSendMessagesToThisUser,
  Code.CannotSendMessagesToThisUserDueToHavingNoMutualGuilds,
];
const FORBIDDEN: unknown[] = [
  Code.MissingAccess,
  Code.MissingPermissions,
  Code.MaximumActiveThreads,
  Code.MaximumActiveAnnouncementThreads,
];
const REJECTED: unknown[] = [
  // What the request names does not exist, or is of the wrong kind.
  Code.UnknownApplication,
  Code.UnknownMember,
  Code.UnknownMessage,
  Code.UnknownUser,
  Code.InvalidRecipients,
  Code.CannotExecuteActionOnDMChannel,
  Code.CannotExecuteActionOnSystemMessage,
  Code.CannotExecuteActionOnThisChannelType,
  Code.CannotEditMessageAuthoredByAnotherUser,
  Code.CannotSendAMessageInAForumChannel,
  Code.CannotSendMessagesInNonTextChannel,
  // Its form.
  Code.InvalidFormBodyOrContentType,
  Code.RequestBodyContainsInvalidJSON,
  Code.CannotSendAnEmptyMessage,
  Code.TagRequiredToCreateAForumPostInThisChannel,
  Code.ThereAreNoTagsAvailableThatCanBeSetByNonModerators,
  Code.ThreadAlreadyCreatedForMessage,
  // Its files.
  Code.RequestEntityTooLarge,
  Code.FileUploadedExceedsMaximumSize,
  Code.MaximumNumberOfAttachmentsInAMessageReached,
  Code.InvalidFileUploaded,
  Code.ProvidedFileIsInvalid,
  Code.ProvidedFileTypeIsInvalid,
  Code.AccessToFileUploadsHasBeenLimitedForThisGuild,
  // Its words.
  Code.MessageWasBlockedByAutomaticModeration,
  Code.TitleWasBlockedByAutomaticModeration,
  Code.MessageBlockedByHarmfulLinksFilter,
  Code.ExplicitContentCannotBeSentToTheDesiredRecipient,
  Code.StageTopicServerNameServerDescriptionOrChannelNamesContainDisallowedWords,
  // An interaction that is over.
  Code.UnknownInteraction,
  Code.UnknownWebhook,
  Code.InvalidWebhookToken,
  Code.InteractionHasAlreadyBeenAcknowledged,
  Code.ThisInteractionHasHitTheMaximumNumberOfFollowUpMessages,
  // The list of commands.
  Code.MaximumNumberOfApplicationCommandsReached,
  Code.MaximumDailyApplicationCommandCreatesReached,
];
/** The edge gives this one with no code. */
const TOO_LARGE = 413;

export function kindOf(error: unknown): FailureKind {
  if (!(error instanceof DiscordAPIError)) return "passing";
  if (GONE.includes(error.code)) return "gone";
  if (FORBIDDEN.includes(error.code)) return "forbidden";
  return REJECTED.includes(error.code) || error.status === TOO_LARGE ? "rejected" : "barred";
}

/** Whether the same request may work later with nobody's help. */
export const mayPass = (kind: FailureKind): boolean => kind === "passing" || kind === "barred";

/** discord.js calls a page from the edge "No Description". */
export function causeOf(error: unknown): string {
  return error instanceof DiscordAPIError && error.code === undefined ? `HTTP ${error.status}` : messageOf(error);
}
