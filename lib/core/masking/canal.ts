import type { MaskedField } from "@/lib/model/pipeline";
import type { IndexTarget } from "@/lib/model/search-index";

const snakeCase = (name: string): string => name.replace(/(?<=[a-z\d])[A-Z]/g, (capital) => `_${capital}`);

/**
 * Where masked columns lie in canal's messages. A column may be named as the table or as the document names it. The
 * statement is masked too, since it can quote any of them.
 */
export function inFlatMessages(masked: MaskedField[], { fields }: Pick<IndexTarget, "fields">): MaskedField[] {
  const paths = masked.flatMap(({ from, field, column }) => {
    if (from === "key" || field === null) return [];
    const given = [field, field.replace(/^(data|old)\./i, ""), ...(column === null ? [] : [column])];
    const feeds = (name: string): boolean =>
      given.some((path) => [`${path}.`.startsWith(`${name}.`), name.startsWith(`${path}.`)].includes(true));
    const renamed = Object.entries(fields).flatMap(([own, name]) => (feeds(name) ? [own] : []));
    return [...given, ...given.map((path) => path.replace(/^[^.]+/, snakeCase)), ...renamed];
  });
  const within = [...new Set(paths)].flatMap((path) => [`data.${path}`, `old.${path}`]);
  return [...masked, ...[...within, "sql"].map((field): MaskedField => ({ from: "value", field, column: null }))];
}
