export type Environment = Partial<Record<string, string>>;

const REFERENCE = /\$\$\{|\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}|\$\{/g;

/** Fills in `${NAME}` and `${NAME:-default}`; `$${` is a literal `${`. What a variable holds is never read again. */
export function expandVariables(text: string, env: Environment, report: (problem: string) => void): string {
  return text.replace(REFERENCE, (match, name: string | undefined, fallback: string | undefined) => {
    if (match === "$${") return "${";
    if (name === undefined) {
      report("This has a ${ that starts no variable. Write ${NAME}, or $${ for those two characters themselves.");
      return match;
    }
    const value = Object.hasOwn(env, name) ? env[name] : undefined;
    if (fallback !== undefined) return value || fallback;
    if (value === undefined) report(`The environment variable ${name} is not set. Set it, or write the value here.`);
    return value ?? match;
  });
}
