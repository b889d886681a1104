import dagre from "@dagrejs/dagre";
import { distinct, groupBy } from "@/lib/model/grouping";
import type { EstateMap, Part } from "@/lib/model/health";

const KIND_LABELS: Record<Part["kind"], string> = { topic: "Topic", writer: "Writer", view: "View", table: "Table" };
const BOX = { height: 36, narrowest: 76, widest: 220, padding: 20, perCharacter: 7 };

interface Point {
  x: number;
  y: number;
}

/** At its top left corner. */
type Box = EstateMap["parts"][number] & Point & { label: string; shortName: string; width: number; height: number };

/** Parts that are joined to each other, and to no others. */
export interface Island {
  width: number;
  height: number;
  pipelines: string[];
  boxes: Box[];
  lines: Point[][];
}

function boxOf(part: EstateMap["parts"][number]): Box {
  const shortName = part.kind === "view" || part.kind === "table" ? part.name.replace(/^[^.]+\./, "") : part.name;
  const width = Math.min(BOX.widest, Math.max(BOX.narrowest, BOX.padding + BOX.perCharacter * shortName.length));
  return { ...part, label: KIND_LABELS[part.kind], shortName, width, height: BOX.height, x: 0, y: 0 };
}

function draw({ parts, links }: Pick<EstateMap, "parts" | "links">, rankdir: "LR" | "TB"): Island {
  const size = { rankdir, nodesep: 8, ranksep: 18, edgesep: 8, ranker: "tight-tree", width: 0, height: 0 } as const;
  const graph = new dagre.graphlib.Graph().setGraph(size);
  const boxes = parts.map(boxOf);
  const edges = links.map((link) => ({ ...link, points: [] as Point[] }));
  for (const box of boxes) graph.setNode(box.key, box);
  for (const edge of edges) graph.setEdge(edge.from, edge.to, edge);
  // It writes its results into the objects that it was given.
  dagre.layout(graph);
  return {
    width: size.width,
    height: size.height,
    pipelines: distinct(parts.flatMap(({ pipelines }) => pipelines)),
    boxes: boxes.map((box) => ({ ...box, x: box.x - box.width / 2, y: box.y - box.height / 2 })),
    lines: edges.map(({ points }) => points),
  };
}

/** One drawing of a whole estate would be too small to read. An island that is wider than `room` runs downwards. */
export function layOut({ parts, links }: Pick<EstateMap, "parts" | "links">, room: number): Island[] {
  const whole = new dagre.graphlib.Graph<object, object, object>();
  for (const { key } of parts) whole.setNode(key);
  for (const { from, to } of links) whole.setEdge(from, to);
  const islandOf = new Map(
    dagre.graphlib.alg.components(whole).flatMap((keys, index) => keys.map((key) => [key, index])),
  );
  const linksIn = groupBy(links, ({ from }) => islandOf.get(from));
  return [...groupBy(parts, ({ key }) => islandOf.get(key))].map(([index, own]) => {
    const island = { parts: own, links: linksIn.get(index) ?? [] };
    const across = draw(island, "LR");
    const down = across.width > room ? draw(island, "TB") : across;
    return down.width <= room ? down : across;
  });
}
