import { config } from "zod/v4/core";

// Next runs this before any other script. Zod would otherwise try eval, and the content security policy would report it.
config({ jitless: true });
