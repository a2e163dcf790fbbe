/** The text that replaces a block, and the index of the first source line after it. */
export interface RenderedBlock {
  text: string;
  end: number;
}
