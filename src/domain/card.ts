/** An image that shows below a card's text. */
export interface CardPicture {
  name: string;
  base64: string;
}

export interface CardButton {
  label: string;
  /** The prefix of the component that answers it, then its details. At most 100 characters in all. */
  action: [prefix: string, ...details: string[]];
  style?: "primary" | "success" | "danger";
}

/** What one subject adds to a card. */
export interface CardPart {
  lines?: string[];
  /** Stands for `lines` on a card that is too long. It keeps every warning. */
  brief?: string[];
  /** Its lines go where even the brief forms are too long. */
  isOptional?: boolean;
  buttons?: CardButton[];
  pictures?: CardPicture[];
}

/** Bobbin's own words with buttons, in one message. Any outside text in it goes through `quote`. */
export interface Card {
  /** A place has one card for each key. Posting it again rewrites it, and moves it below whatever came since. */
  key: string;
  /** With none, the card goes. */
  text: string;
  /** Attached below the text, such as a log. */
  file?: { name: string; text: string };
  pictures?: CardPicture[];
  buttons: CardButton[];
  /** It is posted anew, once for each `id`, so that it can ping people whom its text mentions. */
  ping?: { id: string; userId: string; others?: string[] };
  /** It is only rewritten where it stands, if it is shown at all. */
  inPlace?: boolean;
  /** With `inPlace`: where it is not shown, as after somebody deleted it, it is posted. */
  isNeeded?: boolean;
}
