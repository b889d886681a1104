import type { AlertEvent, Notice } from "@/lib/model/alert";
import { clip } from "@/lib/wording/count";
import { formatInstant, formatWindow } from "@/lib/wording/time";

const ICONS: Record<AlertEvent, string> = {
  loss: ":rotating_light:",
  reopened: ":rotating_light:",
  resolved: ":white_check_mark:",
  "cannot-tell": ":grey_question:",
  "can-tell": ":eyes:",
  failing: ":rotating_light:",
  wrong: ":warning:",
  late: ":hourglass:",
  cleared: ":white_check_mark:",
  test: ":wave:",
};

/** Slack refuses a text object of more than 3,000 characters, and would refuse it at every retry. */
const MOST_CHARACTERS = 3000;

/** These three are all that Slack reads as control characters, and it decodes no other entity. */
const escaped = (text: string): string => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

const fitted = (text: string): string => clip(text, MOST_CHARACTERS).replace(/&[a-z]*…$/, "…");

/** Plain text, so that nobody's `*` or `_` turns into formatting, nor `:x:` into a picture. */
const plain = (text: string) => ({ type: "plain_text", text: fitted(escaped(text)), emoji: false });

/** `verbatim` keeps Slack from making mentions and links out of names. */
const formatted = (text: string) => ({ type: "mrkdwn", text, verbatim: true });

function details({ briefing, undecidedSince, event }: Notice): string[] {
  if (undecidedSince) return [`Undecided since: ${formatInstant(undecidedSince, "UTC")} UTC`];
  if (!briefing) return [];
  const { window, timezone, causes, affects, deadline } = briefing;
  const period = `Period: ${formatWindow(window, timezone)} ${timezone}`;
  if (event === "resolved") return [period];
  return [
    period,
    ...causes.map(({ certainty, text }) => `${certainty === "confirmed" ? "Cause" : "Suspected"}: ${text}`),
    ...(deadline && !deadline.passed ? [`Recover before: ${formatInstant(deadline.at, timezone)} ${timezone}`] : []),
    ...(affects.length > 0 ? [`Affects: ${affects.join(", ")}`] : []),
  ];
}

/** The body for an incoming webhook. `text` is whole by itself, for notifications and for chats that ignore blocks. */
export function slackMessage(notice: Notice, url: string | null): object {
  const { event, title, summary, incident, id } = notice;
  const label = incident ? "Open the incident" : notice.pipeline ? "Open the pipeline" : "Open Rowtrace";
  const link = url === null ? [] : [`<${escaped(url)}|${label}>`];
  const lines = details(notice);
  return {
    text: [fitted(escaped(`${title}. ${summary}`)), ...link].join(" "),
    blocks: [
      { type: "section", text: formatted(`${ICONS[event]} *${escaped(title)}*`) },
      { type: "section", text: plain(summary) },
      ...(lines.length > 0 ? [{ type: "section", text: plain(lines.join("\n")) }] : []),
      ...link.map((text) => ({ type: "section", text: formatted(text) })),
      { type: "context", elements: [plain(`Rowtrace alert ${id}`)] },
    ],
    unfurl_links: false,
  };
}
