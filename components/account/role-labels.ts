import type { Role } from "@/lib/model/actor";

export const ROLE_LABELS: Record<Role, string> = { investigator: "Investigator", viewer: "Viewer" };
