import { upsert, type Database } from "./database";

// Anyone may ask for /healthz, and that must not turn into as many writes.
const WRITE_EVERY_MS = 1000;

/** Gives a check that rejects unless the store can be read and written. */
export function pingOf({ db, checkRoom }: Pick<Database, "db" | "checkRoom">): () => Promise<void> {
  let writtenAt = -Infinity;
  return async () => {
    await db.selectFrom("migrations").select("version").limit(1).execute();
    await checkRoom?.();
    if (performance.now() - writtenAt < WRITE_EVERY_MS) return;
    // The value must change, since SQLite does not write a page that stays the same.
    await upsert(db, "server_keys", { name: "last-ping", secret: new Date().toISOString() }, "name");
    writtenAt = performance.now();
  };
}
