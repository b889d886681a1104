import fs from "node:fs";
import Ajv from "ajv";
import { parse } from "yaml";

export const SCHEMA_FILE = new URL("../../rowtrace.schema.json", import.meta.url);

/** What an editor would say of a config, going by the schema that is shipped. Empty where it is valid. */
export function schemaValidator(): (yaml: string) => string[] {
  const validate = new Ajv({ allErrors: true }).compile(JSON.parse(fs.readFileSync(SCHEMA_FILE, "utf8")) as object);
  return (yaml) =>
    validate(parse(yaml, { merge: true })) === true
      ? []
      : (validate.errors ?? []).map(
          ({ dataPath, keyword, params }) => `${dataPath} ${keyword} ${JSON.stringify(params)}`,
        );
}
