/** Scripts in which no space ends a word, or in which a word carries its particles. */
const UNSPACED_SCRIPTS = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar"];
const UNSPACED = `[${UNSPACED_SCRIPTS.map((script) => `\\p{Script=${script}}`).join("")}ー]`;
const WORD = new RegExp(`${UNSPACED}+|[[\\p{L}\\p{N}\\p{M}]--${UNSPACED}]+`, "gv");
const STARTS_UNSPACED = new RegExp(`^${UNSPACED}`, "v");
/** Accents, Hebrew and Arabic vowel points, and what is invisible. Other marks, such as a kana's, make another word. */
const IGNORED = /[\u0300-\u036f]|[\u0591-\u05bd]|[\u064b-\u065f]|\p{Default_Ignorable_Code_Point}/gu;
/** Unicode does not take these apart into a letter and an accent. */
const PLAIN_LETTERS: Record<string, string> = { ø: "o", ł: "l", đ: "d", ħ: "h", æ: "ae", œ: "oe", ß: "ss", ς: "σ" };
const SPECIAL_LETTER = new RegExp(`[${Object.keys(PLAIN_LETTERS).join("")}]`, "g");
/** PostgreSQL limits the size of a term. */
const LONGEST_TERM = 100;

const isUnspaced = (word: string): boolean => STARTS_UNSPACED.test(word);

/** Without case, accents or punctuation. A run of Chinese or Japanese counts as one word. */
export function wordsOf(text: string): string[] {
  const folded = text
    .normalize("NFKD")
    .replace(IGNORED, "")
    .toUpperCase()
    .toLowerCase()
    .replace(SPECIAL_LETTER, (letter) => PLAIN_LETTERS[letter] ?? letter)
    .normalize("NFC");
  return folded.match(WORD) ?? [];
}

/** Words as one line, with a space on both sides of each. */
export const lineOf = (words: string[]): string => ` ${words.join(" ")} `;

/** What a line holds if it has these words in a row: a spaced word whole, any other also inside a run. */
export function needleOf(...words: string[]): string {
  const edge = (word = ""): string => (isUnspaced(word) ? "" : " ");
  return `${edge(words[0])}${words.join(" ")}${edge(words.at(-1))}`;
}

/** What the index is asked for. No dictionary knows every word, so a run is found by its pairs of characters. */
export function queryTermsOf(word: string): string[] {
  if (!isUnspaced(word)) return [word.length > LONGEST_TERM ? [...word].slice(0, LONGEST_TERM).join("") : word];
  const characters = [...word];
  return characters.length === 1 ? characters : characters.slice(1).map((second, at) => characters[at] + second);
}

/** What the index files a word under. */
export function indexTermsOf(word: string): string[] {
  return isUnspaced(word) ? [...word, ...queryTermsOf(word)] : queryTermsOf(word);
}
