export const THINKING_LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh"] as const;

export type Thinking = (typeof THINKING_LEVELS)[number];
