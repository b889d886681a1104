export const bearerIn = (headers: Pick<Headers, "get">): string | undefined =>
  /^Bearer +(\S+)$/i.exec(headers.get("authorization") ?? "")?.[1];
