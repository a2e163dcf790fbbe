import { data, digest, Refused, textOf } from "./wire.ts";

/** Documented by Google, as node_modules/@ai-sdk/google/src/convert-to-google-messages.ts notes. */
export const SKIP_SIGNATURE = "skip_thought_signature_validator";
/** Of JSON Schema's keywords, some that OpenAPI 3.0's schema object lacks. */
const NOT_OPEN_API = /"(\$schema|const|propertyNames)":/;

const invalid = (message) => new Refused(400, { error: { code: 400, message, status: "INVALID_ARGUMENT" } });
const partsWith = (content, field) => content?.parts.filter((part) => field in part) ?? [];
const signatureOf = (model) => digest("thought", model);

export const google = {
  id: "google",
  variable: "GEMINI_API_KEY",
  models: ["gemini-3.5-flash", "gemini-3.1-pro-preview"],
  base: "/v1beta",
  route: /^\/models\/(?<model>[^:]+):streamGenerateContent\?alt=sse$/,

  check({ headers, body, model }, { key }) {
    // node_modules/@ai-sdk/google/docs/15-google.mdx, "Provider Instance", names the header. The 400 is reported.
    if (headers["x-goog-api-key"] !== key) throw invalid("API key not valid. Please pass a valid API key.");
    for (const declaration of body.tools?.flatMap((tool) => tool.functionDeclarations ?? []) ?? [])
      checkSchema(declaration);
    checkTurns(body.contents);
    if (model.startsWith("gemini-3")) checkSignatures(body.contents, model);
  },

  read: ({ contents }) => ({
    prompt: textOf(contents.findLast(({ role, parts }) => role === "user" && textOf(parts))?.parts),
    results: partsWith(contents.at(-1), "functionResponse").map(({ functionResponse }) =>
      JSON.stringify(functionResponse.response),
    ),
  }),

  reply({ text, calls, stop = "STOP", usage }, { model }) {
    const thoughtSignature = signatureOf(model);
    const chunk = (parts, finishReason, more) =>
      data({ candidates: [{ content: { role: "model", parts }, finishReason }], modelVersion: model, ...more });
    // Of parallel calls only the first is signed. With no call, the signature comes on an empty last part.
    const callParts = calls.map(({ name, input }, index) => ({
      functionCall: { name, args: input },
      ...(index === 0 && { thoughtSignature }),
    }));
    const usageMetadata = { promptTokenCount: usage.input, candidatesTokenCount: usage.output };
    return {
      opening: [],
      content: [...(text ? [chunk([{ text }])] : []), ...(calls.length > 0 ? [chunk(callParts)] : [])],
      closing: [chunk([{ text: "", ...(calls.length === 0 && { thoughtSignature }) }], stop, { usageMetadata })],
    };
  },
};

/**
 * The API reference on `FunctionDeclaration`, as Google's own SDKs carry it. Google also refuses a schema that is "very
 * large or deeply nested", but gives no figure, so that is not checked.
 */
function checkSchema({ name, parameters, parametersJsonSchema }) {
  if (parameters && parametersJsonSchema)
    throw invalid(`${name}: parameters and parameters_json_schema are mutually exclusive.`);
  if (parametersJsonSchema && parametersJsonSchema.type !== "object") {
    throw invalid(`${name}: the parameters schema should be of type OBJECT.`);
  }
  const unknown = NOT_OPEN_API.exec(JSON.stringify(parameters ?? {}))?.[1];
  if (unknown) throw invalid(`Invalid JSON payload received. Unknown name "${unknown}": Cannot find field.`);
}

function checkTurns(contents) {
  for (const [at, content] of contents.entries()) {
    // Reported.
    if (partsWith(content, "functionCall").length > 0 && contents[at - 1]?.role !== "user") {
      throw invalid(
        "Please ensure that function call turn comes immediately after a user turn or after a function response turn.",
      );
    }
    // Reported: https://github.com/microsoft/vscode/issues/299295
    if (partsWith(content, "functionResponse").length !== partsWith(contents[at - 1], "functionCall").length) {
      throw invalid(
        "Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn.",
      );
    }
  }
}

/** https://docs.cloud.google.com/vertex-ai/generative-ai/docs/thought-signatures: each step of the current turn. */
function checkSignatures(contents, model) {
  const turn = contents.slice(contents.findLastIndex(({ role, parts }) => role === "user" && textOf(parts)) + 1);
  for (const [first] of turn.map((content) => partsWith(content, "functionCall"))) {
    if (first && !first.thoughtSignature)
      throw invalid("Function call is missing a thought_signature in functionCall parts.");
  }
  // Reported: one model does not take another's signature.
  const signatures = contents.flatMap((content) => partsWith(content, "thoughtSignature"));
  if (signatures.some(({ thoughtSignature }) => ![SKIP_SIGNATURE, signatureOf(model)].includes(thoughtSignature))) {
    throw invalid("Corrupted thought signature.");
  }
}
