export { newId as newRunId } from "./new-id";
