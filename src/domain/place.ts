/** A channel, thread or DM, with as much about it as routing and access need. */
export interface Place {
  channelId: string;
  /** Absent in a DM. */
  guildId?: string;
  /** Present in a thread. */
  parentId?: string;
  isPrivate?: boolean;
}

export interface Person {
  id: string;
  name: string;
}

/** A private thread or a DM. */
export const isPrivatePlace = ({ guildId, isPrivate }: Place): boolean => !guildId || Boolean(isPrivate);

/** The place whose sessions a person here can reach. A public thread shares its parent's. */
export function scopeOf(place: Place): Place {
  return place.parentId && !place.isPrivate ? { channelId: place.parentId, guildId: place.guildId } : place;
}
