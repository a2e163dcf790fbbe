export const NO_TOKEN =
  "DISCORD_TOKEN is not set. Run `bobbin setup`, or put the token from the Developer Portal (Bot > Reset Token) in .env.";
export const BAD_TOKEN =
  "Discord refused DISCORD_TOKEN. Get a new token in the Developer Portal (Bot > Reset Token), and put it in .env.";
export const NO_INTENT =
  "The Message Content intent is off. Turn on Bot > Message Content Intent in the Developer Portal, then start Bobbin again.";
export const HAS_ENDPOINT =
  "Discord sends this application's commands to another address. Clear General Information > Interactions Endpoint URL in the Developer Portal.";
export const NEEDS_CODE_GRANT =
  "The invite link does not work while Bot > Requires OAuth2 Code Grant is on. Turn it off in the Developer Portal.";
