import type { KeyPath, Mistake } from "./mistake";
import { Part, type Keys } from "./part";
import { anyAsList } from "./values";

/** A pipeline adds to these key by key. Any other key of its own replaces the default whole. */
export const MERGED_KEYS = ["kafka", "consumer", "sink", "canal", "producer", "impact", "watch", "limits"];
/** `none` turns these off for one pipeline. */
export const DECLINABLE_KEYS = ["identity", "eventTime", "offsets", "skips"];
/** Stands among the pipelines while they are checked, for those that `discover` will find. */
export const TEMPLATE = "each.discovered.pipeline";

/** The defaults, less those that would turn this pipeline into another kind. */
function fitting(defaults: Part, own: Part): Keys {
  const { consumer, sink, ...rest } = defaults.keys ?? {};
  if (own.at("mirror").has("to") && !own.has("consumer") && !own.has("sink")) return rest;
  const isByGroup = own.at("consumer").has("group") && !own.at("consumer").has("connector");
  const { connection, ...ofGroup } = defaults.at("consumer").keys ?? {};
  return { ...rest, sink, consumer: isByGroup && connection !== undefined ? ofGroup : consumer };
}

function merged(defaults: Part, own: Part): unknown {
  if (!own.keys) return own.value;
  const inherited = new Part(fitting(defaults, own), []);
  const valueOf = (key: string): unknown => {
    const [given, fallback] = [own.at(key), inherited.at(key)];
    if (given.value === undefined || fallback.value === undefined) return given.value ?? fallback.value;
    // A field that is masked for all must not come into the open because one pipeline masks another.
    if (key === "masked") return [given.value, fallback.value].flatMap(anyAsList);
    if (key === "watch" && given.text === "true" && fallback.keys) return fallback.keys;
    return MERGED_KEYS.includes(key) && given.keys ? { ...fallback.keys, ...given.keys } : given.value;
  };
  const entries = Object.keys({ ...inherited.keys, ...own.keys }).map((key) => [key, valueOf(key)] as const);
  return Object.fromEntries(
    entries.filter(([key, value]) =>
      value === undefined ? own.keys && key in own.keys : !(value === "none" && DECLINABLE_KEYS.includes(key)),
    ),
  );
}

/** The file as if each pipeline spelled its defaults out. */
export function withDefaults(document: unknown): unknown {
  const file = new Part(document, []);
  const [defaults, pipelines] = [file.at("defaults"), file.at("pipelines")];
  const discovers = file.has("discover") && file.at("discover").text !== "false";
  if (!file.keys || (!pipelines.keys && !(discovers && pipelines.value === undefined))) return document;
  const template = defaults.at("consumer").has("connection")
    ? { consumer: { connector: "any" } }
    : { kafka: { topic: "any" }, consumer: { group: "any" }, sink: { database: "any", table: "any" } };
  const all = new Part({ ...pipelines.keys, ...(discovers && { [TEMPLATE]: template }) }, []);
  const entries = Object.keys(all.keys ?? {}).map((id): [string, unknown] => [id, merged(defaults, all.at(id))]);
  return { ...file.keys, pipelines: Object.fromEntries(entries) };
}

const valueAt = (root: unknown, path: KeyPath): unknown =>
  path.reduce<unknown>((node, key) => (typeof node === "object" && node ? Reflect.get(node, key) : undefined), root);

/** A mistake in a default is told once, where it was written. */
export function whereWritten<M extends Mistake>(mistake: M, document: unknown): M {
  const [section, id, ...keys] = mistake.path;
  const inDefaults = ["defaults", ...keys];
  const isInherited = valueAt(document, mistake.path) === undefined && valueAt(document, inDefaults) !== undefined;
  return section === "pipelines" && (id === TEMPLATE || isInherited) ? { ...mistake, path: inDefaults } : mistake;
}
