/** The only argument of a process that `serve` starts to make its runs. It is no command for people. */
export const AS_RUNNER = "--as-runner";

export const isRunner = (args: string[]): boolean => args[0] === AS_RUNNER && process.send !== undefined;
