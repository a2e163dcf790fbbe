import { readFileSync } from "node:fs";
import Ajv from "ajv";
import addFormats from "ajv-formats";

const FORMATS = { "date-time": "2026-01-01T00:00:00Z", uri: "https://example.com/", email: "a@example.com" };

/** Ajv takes `nullable` only beside a `type`, and `null` only where an `enum` lists it. */
function forAjv(_key, value) {
  if (value?.nullable !== true) return value;
  const { nullable, ...rest } = value;
  return rest.type && !rest.enum ? value : { anyOf: [rest, { type: "null" }] };
}

/** GitHub's OpenAPI description, as a judge of requests and a maker of replies. Each method throws what is wrong. */
export class GithubSpec {
  #spec;
  #bodies = addFormats(new Ajv({ strict: false, validateSchema: false, logger: false }));
  #parameters = new Ajv({ strict: false, validateSchema: false, coerceTypes: true, logger: false });

  constructor(file) {
    this.#spec = JSON.parse(readFileSync(file, "utf8"), forAjv);
    this.#bodies.addSchema({ components: this.#spec.components }, "github");
  }

  #follow(node) {
    return node.$ref
      ? this.#follow(
          node.$ref
            .split("/")
            .slice(1)
            .reduce((at, key) => at[key], this.#spec),
        )
      : node;
  }

  #operation(route) {
    const [method, template] = route.split(" ");
    const operation = this.#spec.paths[template]?.[method.toLowerCase()];
    if (!operation) throw new Error(`GitHub has no ${route}`);
    return operation;
  }

  #compiled = new Map();

  #check(schema, value, what) {
    if (!this.#compiled.has(schema))
      this.#compiled.set(
        schema,
        this.#bodies.compile(JSON.parse(JSON.stringify(schema).replaceAll('"#/', '"github#/'))),
      );
    const fits = this.#compiled.get(schema);
    if (!fits(value)) throw new Error(`${what}: ${this.#bodies.errorsText(fits.errors)}`);
  }

  /** `parameters` are those of the path and the query. */
  checkRequest(route, parameters, body) {
    const operation = this.#operation(route);
    const known = operation.parameters.map((each) => this.#follow(each));
    for (const [name, value] of Object.entries(parameters)) {
      const schema = known.find((each) => each.name === name)?.schema;
      if (!schema || !this.#parameters.validate(schema, value)) throw new Error(`${route} takes no ${name}=${value}`);
    }
    const schema = operation.requestBody?.content["application/json"].schema;
    if (!schema && body === undefined) return;
    this.#check(schema ?? false, body, `The body of ${route}`);
    const unknown = Object.keys(body).find((key) => !schema.properties[key]);
    if (unknown) throw new Error(`The body of ${route} takes no ${unknown}`);
  }

  /** The whole reply: `facts`, and a blank for whatever else is required. Replies of several shapes are given whole. */
  reply(route, status, facts) {
    const response = this.#operation(route).responses[status];
    if (!response) throw new Error(`${route} never answers ${status}`);
    const schema = this.#follow(response).content?.["application/json"].schema;
    if (!schema) return undefined;
    const body = /merge-async|\/rules\//.test(route) ? facts : this.#fill(schema, facts, route);
    this.#check(schema, body, `The reply to ${route}`);
    return body;
  }

  #fill(node, facts, path) {
    const schema = this.#follow(node);
    if (facts === null || (facts === undefined && schema.nullable)) return null;
    const [choice] = schema.anyOf ?? schema.oneOf ?? schema.allOf ?? [];
    if (choice && !schema.properties) return this.#fill(choice, facts, path);
    if (schema.type === "array") return (facts ?? []).map((item) => this.#fill(schema.items, item, path));
    if (schema.properties) {
      const keys = new Set([...(schema.required ?? []), ...Object.keys(facts ?? {})]);
      const entries = [...keys].map((key) => {
        if (!schema.properties[key]) throw new Error(`${path} has no ${key}`);
        return [key, this.#fill(schema.properties[key], facts?.[key], `${path}.${key}`)];
      });
      return Object.fromEntries(entries);
    }
    const blanks = { string: FORMATS[schema.format] ?? "", integer: 1, number: 1, boolean: false, object: {} };
    return facts ?? schema.enum?.[0] ?? blanks[schema.type];
  }
}
