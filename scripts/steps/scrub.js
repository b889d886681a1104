const escapeRegExp = (text) => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");

/** Replaces a machine's folders and host name in every string of a JSON value, its keys included. */
export function scrub(value, { folders, hostname }) {
  // The longest first, since the project is often inside the home folder.
  const paths = folders.filter((folder) => folder.length > 1).sort((a, b) => b.length - a.length);
  const hosts = hostname === "localhost" ? [] : [hostname, hostname.split(".")[0]];
  const whole = (text) => new RegExp(`(?<![A-Za-z0-9])${escapeRegExp(text)}(?![A-Za-z0-9])`, "g");
  const rules = [...paths.map((text) => [whole(text), "/lab"]), ...hosts.map((text) => [whole(text), "lab-host"])];

  const visit = (node) => {
    if (typeof node === "string") return rules.reduce((text, [found, put]) => text.replace(found, put), node);
    if (Array.isArray(node)) return node.map(visit);
    if (typeof node !== "object" || node === null) return node;
    return Object.fromEntries(Object.entries(node).map(([key, child]) => [visit(key), visit(child)]));
  };
  return visit(value);
}
