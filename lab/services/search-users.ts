import { stringify } from "yaml";
import type { Login } from "../clients/search-server";

const DOCUMENTED = ["read", "view_index_metadata", "monitor"];
const without = (lacking: string): string[] => DOCUMENTED.filter((privilege) => privilege !== lacking);

const onIndices = (pattern: string, privileges: string[]): object => ({ indices: [{ names: [pattern], privileges }] });

/** Elasticsearch's users, each with a role of its own name. An anonymous role would be added to every one of them. */
const ROLES = {
  lab: { cluster: ["all"], ...onIndices("*", ["all"]) },
  rowtrace: onIndices("*", DOCUMENTED),
  rowtrace_aliases: onIndices("alias_*", DOCUMENTED),
  rowtrace_no_read: onIndices("*", without("read")),
  rowtrace_no_metadata: onIndices("*", without("view_index_metadata")),
  rowtrace_no_monitor: onIndices("*", without("monitor")),
};
const PASSWORD = "lab-search-password";

export const searchUser = (username: keyof typeof ROLES): Login => ({ username, password: PASSWORD });

const names = Object.keys(ROLES);

/** In files, since the index that holds other users and API keys needs a module that the distribution lacks. */
export const USER_FILES: Record<string, string> = {
  users: names.map((name) => `${name}:${PASSWORD}\n`).join(""),
  users_roles: names.map((name) => `${name}:${name}\n`).join(""),
  "roles.yml": stringify(ROLES, { aliasDuplicateObjects: false }),
};
