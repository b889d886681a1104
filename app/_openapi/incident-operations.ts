import { z } from "zod";
import { newShareInputSchema } from "@/lib/access/verbs/grants";
import {
  addedRunSchema,
  deleteIncidentSchema,
  incidentChangeSchema,
  newIncidentSchema,
  newNoteSchema,
} from "@/lib/incidents/verbs/change";
import { incidentFilterSchema } from "@/lib/incidents/verbs/read";
import { briefingSchema } from "@/lib/model/briefing";
import { importResultSchema } from "@/lib/model/bundle";
import { incidentEventSchema, incidentSchema, incidentSummarySchema } from "@/lib/model/incident";
import { newShareSchema, shareSchema } from "@/lib/model/share";
import { JSON_TYPE, type Operation } from "./operation";

const INCIDENT = { means: "The incident as it is now.", json: incidentSchema };
const SHARES = {
  200: { means: "Newest first, without their secrets.", json: z.object({ shares: z.array(shareSchema) }) },
};

const sharing = (subject: "Run" | "Incident"): Operation[] => [
  {
    route: `GET /${subject.toLowerCase()}s/{id}/shares`,
    id: `list${subject}Shares`,
    summary: `List the ${subject.toLowerCase()}'s share links`,
    replies: SHARES,
  },
  {
    route: `POST /${subject.toLowerCase()}s/{id}/shares`,
    id: `share${subject}`,
    summary: `Make a share link to the ${subject.toLowerCase()}`,
    body: { [JSON_TYPE]: newShareInputSchema },
    replies: { 201: { means: "`path` is the link, and is never shown again.", json: newShareSchema } },
  },
];

export const INCIDENT_OPERATIONS: Operation[] = [
  {
    route: "GET /incidents",
    id: "listIncidents",
    summary: "Search the incidents, newest first",
    who: "member",
    query: incidentFilterSchema,
    replies: { 200: { means: "One page.", json: z.object({ incidents: z.array(incidentSummarySchema) }) } },
  },
  {
    route: "POST /incidents",
    id: "openIncident",
    summary: "Open an incident",
    body: { [JSON_TYPE]: newIncidentSchema },
    replies: { 201: INCIDENT },
  },
  {
    route: "GET /incidents/{id}",
    id: "getIncident",
    summary: "Read an incident with its runs, notes and timeline",
    who: "detail",
    replies: { 200: INCIDENT },
  },
  {
    route: "PATCH /incidents/{id}",
    id: "changeIncident",
    summary: "Change an incident's title, status, owner or next update",
    body: { [JSON_TYPE]: incidentChangeSchema },
    replies: { 200: INCIDENT },
  },
  {
    route: "GET /incidents/{id}/briefing",
    id: "getIncidentBriefing",
    summary: "Read an incident in plain words",
    who: "reader",
    replies: { 200: { means: "What the manager view shows.", json: briefingSchema } },
  },
  {
    route: "POST /incidents/{id}/runs",
    id: "addRun",
    summary: "Add a run to an incident",
    body: { [JSON_TYPE]: addedRunSchema },
    replies: { 200: INCIDENT },
  },
  {
    route: "DELETE /incidents/{id}",
    id: "deleteIncident",
    summary: "Delete an incident, with its notes and its links",
    query: deleteIncidentSchema,
    replies: { 204: { means: "It is deleted." } },
  },
  {
    route: "DELETE /incidents/{id}/runs/{run}",
    id: "removeRun",
    summary: "Take a run out of an incident",
    replies: { 200: INCIDENT },
  },
  {
    route: "POST /incidents/{id}/notes",
    id: "addNote",
    summary: "Write a note",
    body: { [JSON_TYPE]: newNoteSchema },
    replies: { 201: { means: "The note.", json: incidentEventSchema } },
  },
  {
    route: "DELETE /incidents/{id}/notes/{note}",
    id: "deleteNote",
    summary: "Delete a note",
    replies: { 204: { means: "It is deleted." } },
  },
  {
    route: "GET /incidents/{id}/files/{name}",
    id: "getIncidentFile",
    summary: "Download postmortem.md or bundle.json",
    who: "detail",
    replies: { 200: { means: "An attachment.", file: ["text/markdown", JSON_TYPE] } },
  },
  {
    route: "POST /bundles",
    id: "importBundle",
    summary: "Import a bundle from another installation",
    body: { [JSON_TYPE]: null, "application/gzip": null },
    replies: {
      200: { means: "All of it was here already.", json: importResultSchema },
      201: { means: "It is imported.", json: importResultSchema },
    },
  },
  ...sharing("Run"),
  ...sharing("Incident"),
  { route: "GET /shares", id: "listShares", summary: "List every share link", replies: SHARES },
  {
    route: "DELETE /shares/{id}",
    id: "revokeShare",
    summary: "Revoke a share link",
    replies: { 200: { means: "The link, revoked.", json: shareSchema } },
  },
];
