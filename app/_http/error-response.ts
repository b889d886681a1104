const STATUS_OF_CODE = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  "not-found": 404,
  conflict: 409,
  "too-large": 413,
  "unsupported-type": 415,
  busy: 429,
  internal: 500,
  unavailable: 503,
} as const;

type ErrorCode = keyof typeof STATUS_OF_CODE;

export function errorResponse(code: ErrorCode, message: string, field: string | null = null): Response {
  const headers = code === "unauthenticated" ? { "WWW-Authenticate": 'Bearer realm="Rowtrace"' } : undefined;
  return Response.json({ error: { code, message, field } }, { status: STATUS_OF_CODE[code], headers });
}
