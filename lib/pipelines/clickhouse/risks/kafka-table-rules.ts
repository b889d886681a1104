import { code } from "@/lib/core/phrases";
import { dotted } from "@/lib/model/facts/table";
import { valueOf } from "@/lib/model/observed";
import { listed } from "@/lib/wording/count";
import { high, medium, type Judgement, type Risk, type Setup } from "./risk";

const KEEP_THEM =
  "Recreate it with `kafka_handle_error_mode = 'stream'`, and a view that keeps `_error` and `_raw_message`.";

export const KAFKA_TABLE_RISKS: Risk[] = [
  {
    id: "risk.engine-errors",
    meaning: "The Kafka table skips a record that it cannot parse, or stops at it, or no view keeps its errors.",
    title: "The Kafka table keeps what it cannot parse",
    needs: ({ route }) => [route],
    judge: ({ route, keepsErrors }: Setup): Judgement | null => {
      const { errorMode, skipsBroken } = valueOf(route)?.kafkaTable ?? {};
      if (errorMode === "dead_letter_queue" || (errorMode === "stream" && keepsErrors)) return null;
      if (errorMode === "stream")
        return high(
          "It passes a record that it cannot parse on as a row with `_error`, and no view keeps those.",
          "Add a view that writes `_error` and `_raw_message` to a table, where `_error` is not empty.",
        );
      return skipsBroken
        ? high("With `kafka_skip_broken_messages` it drops such a record, and keeps no trace of it.", KEEP_THEM)
        : medium("One record that it cannot parse holds up all that come after it.", KEEP_THEM);
    },
  },
  {
    id: "risk.engine-views",
    meaning: "More than one view reads the Kafka table's rows.",
    title: "One view reads the Kafka table",
    needs: ({ route }) => [route],
    judge: ({ route, keepsErrors }: Setup): Judgement | null => {
      const views = valueOf(route)?.hops.filter(({ after }) => after === null) ?? [];
      if (views.length <= (keepsErrors ? 2 : 1)) return null;
      return medium(
        `${listed(views.map(({ name }) => code(name.table)))} read it. While one is away the others go on without it, and while one throws the others write the same block again.`,
        "Let one view write every record to a table, and have the others read that.",
      );
    },
  },
  {
    id: "risk.engine-shared-group",
    meaning: "Another Kafka table reads the topic in the same group. It sees only the tables of the node that answers.",
    title: "The Kafka table has its group to itself",
    needs: ({ rivals }) => [rivals],
    judge: ({ rivals }: Setup): Judgement | null => {
      const others = valueOf(rivals) ?? [];
      if (others.length === 0) return null;
      return high(
        `It shares its group with ${listed(others.map((name) => code(dotted(name))))}, so each gets only some partitions.`,
        "Give each its own `kafka_group_name`, unless their views write to the same tables.",
      );
    },
  },
];
