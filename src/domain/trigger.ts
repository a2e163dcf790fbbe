/** What one trigger has done in the past hour. */
export interface TriggerActivity {
  starts: { messageId: string; at: number }[];
  /** When its channel was last told why it starts nothing, by reason. */
  toldAt: Record<string, number>;
}
