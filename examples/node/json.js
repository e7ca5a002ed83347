// Calls the component with the JSON that pcl itself reads and writes, guided by its schemas.

import { readFileSync } from "node:fs";

import * as component from "./pcl-component/js/pcl.js";

/** @typedef {{ [keyword: string]: any }} Schema */

/** @type {Map<string, Schema>} */
const schemas = new Map();

/**
 * @param {string} name Such as `pack.build`.
 * @param {unknown} input
 */
export function call(name, input) {
  const file = new URL(`pcl-component/schemas/${name}.json`, import.meta.url);
  const schema = schemas.get(name) ?? JSON.parse(readFileSync(file, "utf8"));
  schemas.set(name, schema);
  const [interfaceName, functionName] = name.split(".");
  const run = /** @type {any} */ (component)[camel(interfaceName)][camel(functionName)];
  const request = toWit(input, schema.properties.input, schema.$defs);
  const output = resolve(schema.properties.output, schema.$defs);
  const isResult = output.oneOf?.[0].properties?.Ok;
  try {
    const answer = run(request);
    return toJson(isResult ? { tag: "ok", val: answer } : answer, output, schema.$defs);
  } catch (error) {
    // jco throws the failure of a `result`; anything without a payload is a trap.
    if (!(error instanceof Error && "payload" in error)) throw error;
    return toJson({ tag: "err", val: error.payload }, output, schema.$defs);
  }
}

/** @type {(json: any, schema: Schema, defs: Schema) => any} */
function toWit(json, schema, defs) {
  if (json === null || json === undefined) return undefined;
  const { oneOf, items, prefixItems, properties, format } = resolve(schema, defs);
  if (prefixItems) return Array.from(json, (member, at) => toWit(member, prefixItems[at], defs));
  if (items) return json.map((/** @type {unknown} */ item) => toWit(item, items, defs));
  if (properties) {
    const fields = Object.entries(properties);
    return Object.fromEntries(fields.map(([key, of]) => [camel(key), toWit(json[key], of, defs)]));
  }
  if (!oneOf) return format?.endsWith("int64") ? BigInt(json) : json;
  if (oneOf.every((/** @type {Schema} */ option) => option.const)) return kebab(json);
  if (typeof json === "string") return { tag: kebab(json) };
  const [[key, payload]] = Object.entries(json);
  const option = oneOf.find((/** @type {Schema} */ it) => it.properties?.[key]);
  return { tag: kebab(key), val: toWit(payload, option.properties[key], defs) };
}

/** @type {(value: any, schema: Schema, defs: Schema) => any} */
function toJson(value, schema, defs) {
  if (value === undefined) return null;
  const { oneOf, items, prefixItems, properties, required = [] } = resolve(schema, defs);
  if (prefixItems) return Array.from(value, (member, at) => toJson(member, prefixItems[at], defs));
  if (items) return Array.from(value, (item) => toJson(item, items, defs));
  if (properties) {
    const fields = Object.entries(properties);
    const shown = fields.filter(([key]) => value[camel(key)] !== undefined || required.includes(key));
    return Object.fromEntries(shown.map(([key, of]) => [key, toJson(value[camel(key)], of, defs)]));
  }
  if (!oneOf) return typeof value === "bigint" ? Number(value) : value;
  const nameOf = (/** @type {Schema} */ option) => option.const ?? option.required[0];
  const option = oneOf.find((/** @type {Schema} */ it) => kebab(nameOf(it)) === (value.tag ?? value));
  const key = nameOf(option);
  return option.const ?? { [key]: toJson(value.val, option.properties[key], defs) };
}

/** Looks through references and options. @type {(schema: Schema, defs: Schema) => Schema} */
function resolve(schema, defs) {
  if (schema.$ref) return resolve(defs[schema.$ref.split("/").at(-1)], defs);
  return schema.anyOf ? resolve(schema.anyOf[0], defs) : schema;
}

/** @param {string} name */
const camel = (name) => name.replace(/[-_](.)/g, (_, letter) => letter.toUpperCase());

/** @param {string} name */
const kebab = (name) => name.replaceAll("_", "-").toLowerCase();
