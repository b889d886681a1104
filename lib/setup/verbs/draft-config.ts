// There is no actor to check: only the command line calls this, with the credentials of whoever runs it. Its addresses
// come from the request, so no route may.
export { draft as draftConfig, RequestError } from "../init/draft";
