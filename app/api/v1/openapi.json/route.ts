import { route } from "@/app/_http/respond";
import { openApiDocument } from "@/app/_openapi/document";

export const GET = route(() => openApiDocument());
