import { overdueIn, waitingIn } from "@/lib/core/delay";
import { code, countOf, offsetsPhrase, replayPhrase, subject, withReason } from "@/lib/core/phrases";
import { couldNotRead, type Rule } from "@/lib/core/stage";
import { notRunning } from "@/lib/kafka/offsets/rules";
import { dotted } from "@/lib/model/facts/table";
import { evidenceOf, valueOf } from "@/lib/model/observed";
import { plural } from "@/lib/wording/count";
import { readConsumerErrors } from "../../client/kafka-consumers";
import { forRecords } from "../../for-records";
import { describeLoss, passedOver, unconfirmed } from "../passed-over";
import { targetOf, type Writer } from "../writer";

const failing: Rule = {
  id: "consumer.engine-failing",
  meaning:
    "A consumer of the Kafka table has met an error and not committed since, while records wait. The error is the parser's or a view's.",
  explains: "delay",
  behind: ["offsets.stalled"],
  mendFirst: true,
  cause: "The database keeps failing on a batch, and the rest wait behind it.",
  check: (investigated) => {
    const { consumerErrors, route } = investigated.facts;
    const waiting = waitingIn(investigated);
    if (waiting.length === 0) return null;
    if (!consumerErrors.ok) return couldNotRead("The Kafka table's errors", consumerErrors, "now");
    const [error] = consumerErrors.value;
    if (!error) return null;
    const isParsing =
      /while parsing Kafka message|CANNOT_PARSE_INPUT/.test(error.text) && !/pushing to view/.test(error.text);
    const mode = valueOf(route)?.kafkaTable?.errorMode;
    return {
      effect: "failing",
      when: "now",
      label: isParsing ? "Cannot parse a record" : "Keeps failing",
      summary: `The Kafka table keeps failing, and ${countOf(waiting)} of the window cannot go on`,
      detail: `On ${error.node}: ${code(error.text)}. It reads the same block again each time.${overdueIn(investigated).length > 0 ? "" : " The error is recent, and may yet pass."}`,
      nextStep:
        isParsing && mode === "default"
          ? "Recreate the table with `kafka_handle_error_mode = 'stream'`, and a view that keeps `_error` and `_raw_message`. It goes on from its group's offsets."
          : "Mend the view or the table that the error names. The other views may have written the block at each try, so check them for duplicates afterwards.",
      evidence: consumerErrors.evidence,
    };
  },
};

const unparsed: Rule = {
  id: "consumer.engine-skipped",
  meaning:
    "The Kafka table went past records that are no rows of its columns. It goes by their values, since ClickHouse keeps no trace of what it skips.",
  cause: "The database skipped badly formed records and carried on.",
  check: (investigated) =>
    (["unparsed", "unparsed-kept"] as const).flatMap((reason) => {
      const own = withReason(investigated, reason);
      if (own.length === 0) return [];
      const isKept = reason === "unparsed-kept";
      return {
        effect: "failing",
        label: `${isKept ? "Set aside" : "Skipped"} ${countOf(own)}`,
        summary: `${subject(own, "was", "were")} not parsed by the Kafka table, and ${isKept ? "went to a table of errors" : "skipped"}`,
        detail: `They are ${offsetsPhrase(own)}. ${replayPhrase(investigated, own)}`,
        nextStep: `Mend and replay them.${isKept ? "" : " To keep the next one, use `kafka_handle_error_mode = 'stream'` with a view for `_error` and `_raw_message`."}`,
        evidence: evidenceOf(investigated.facts.hops, investigated.facts.records, investigated.facts.rows),
      };
    }),
};

const dropped: Rule = {
  id: "consumer.engine-dropped",
  meaning:
    "The Kafka table's group has committed past records that its views keep and no table has. It cannot see the views as they were.",
  mendFirst: true,
  cause: "The database read some records and did not store them.",
  check: forRecords(passedOver, (lost, investigated) => ({
    effect: "failing",
    label: `Dropped ${countOf(lost)}`,
    summary: `The Kafka table went past ${countOf(lost)}, and no view wrote them`,
    ...describeLoss(investigated, lost),
    nextStep:
      "Check that no other table or consumer shares its group, that nobody has selected from it, and that this view was attached with the others. Then replay exactly these offsets.",
  })),
};

/** ClickHouse's own consumer. The config names only its group, so it is known once the route is. */
export const kafkaEngineWriter: Writer = {
  name: "kafka-engine",
  scope: () => null,
  recognises: ({ route }) => !!valueOf(route)?.kafkaTable,
  discover: (pipeline) => Promise.resolve({ target: targetOf(pipeline, pipeline.kafka.topic, {}) }),
  async collect({ clickhouse, facts }) {
    const table = valueOf(facts.route)?.kafkaTable;
    return table ? { consumerErrors: await readConsumerErrors(clickhouse, table.name) } : {};
  },
  stage: {
    id: "consumer",
    name: "Kafka table",
    rules: [failing, notRunning, unparsed, dropped, unconfirmed("consumer")],
    readings: ({ facts }) => [facts.consumerErrors, facts.group],
    describe: ({ facts }) => {
      const table = valueOf(facts.route)?.kafkaTable;
      return {
        headline: `${plural(valueOf(facts.group)?.members.length ?? 0, "consumer")} reading`,
        note: table ? dotted(table.name) : "",
      };
    },
  },
};
