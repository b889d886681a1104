// The layout of CONTRIBUTING.md. Check them with `npm run imports`.

const TEST = "\\.test\\.tsx?$";
const FIXTURE = "\\.fixture\\.ts$";
const PRODUCT = "^(app|cli|components|lib)/|^proxy\\.ts$";
const NODE_IO = "^(node:)?(fs|net|tls|dns|dgram|https?|http2|child_process|worker_threads|os|process|timers)(/|$)";

const packages = (...names) => `(^|/)node_modules/(@types/)?(${names.join("|")})/`;
const forbid = (name, comment, from, to) => ({ name, comment, severity: "error", from, to });
const outsideTests = (path, ...except) => ({ path, pathNot: [TEST, ...except] });

// What a folder of lib may import: itself and the layers before its own. So no folders form a cycle.
const LAYERS = [
  "model/",
  "wording/",
  "input/",
  "core/",
  "kafka/",
  "upstream/",
  "pipelines/(kind|heap|sources|each-topic)\\.ts",
  "pipelines/[^/]+/",
  "pipelines/index\\.ts",
  "investigation/",
  "config/",
  "store/",
  "service/",
  "access/",
  "incidents/",
  "runs/",
  "exports/",
  "watch/",
  "questions/",
  "setup/",
].map((folder) => `^lib/${folder}`);

const PURE = outsideTests(
  [
    "^lib/(wording|incidents|watch)/[^/]+$",
    "^lib/core/[^/]+$",
    "^lib/(kafka|upstream|pipelines).*(/classify/|rules/|rules\\.ts$|/(plan|verdict)\\.ts$)",
  ],
  FIXTURE,
);

module.exports = {
  forbidden: [
    forbid("no-cycles", "Move what both files need into a third.", {}, { circular: true }),
    ...LAYERS.map((layer, index) =>
      forbid("one-way", "Move what both need into an earlier layer.", outsideTests(layer, FIXTURE), {
        path: "^lib/",
        pathNot: LAYERS.slice(0, index + 1),
      }),
    ),
    forbid("every-folder-has-a-layer", "Add it to LAYERS.", outsideTests("^lib/", ...LAYERS), {}),
    forbid(
      "kinds-stay-apart",
      "What two kinds of pipeline share belongs in core or kafka.",
      outsideTests("^lib/pipelines/([^/]+)/", FIXTURE),
      { path: "^lib/pipelines/[^/]+/", pathNot: "^lib/pipelines/$1/" },
    ),
    forbid("a-run-knows-no-kind", "Ask the kind that pipelines/index.ts gives.", outsideTests("^lib/investigation/"), {
      path: "^lib/pipelines/[^/]+/",
    }),
    forbid("no-unresolved", "An import that does not resolve escapes every other rule.", {}, { couldNotResolve: true }),
    forbid("model-stands-alone", "The model imports only zod.", outsideTests("^lib/model/"), {
      pathNot: ["^lib/model/", packages("zod")],
    }),
    forbid(
      "lib-has-no-interface",
      "lib serves both the dashboard and the command line, so it depends on neither.",
      { path: "^lib/" },
      { path: [packages("next", "react", "react-dom", "server-only"), "^(app|cli|components)/"] },
    ),
    forbid(
      "kafka-client-has-one-home",
      "Read-only by structure: the rest of the product gets named reads.",
      outsideTests(PRODUCT, "^lib/kafka/client/"),
      { path: packages("kafkajs") },
    ),
    forbid(
      "clickhouse-client-has-one-home",
      "Read-only by structure: the rest of the product gets named reads.",
      outsideTests(PRODUCT, "^lib/pipelines/clickhouse/client/"),
      { path: packages("@clickhouse") },
    ),
    forbid(
      "upstream-drivers-have-one-home",
      "Read-only by structure: the rest of the product gets named reads.",
      outsideTests(
        PRODUCT,
        "^lib/(upstream/client/(postgres|mysql)|core/net/postgres-client)\\.ts$",
        "^lib/store/(postgres/pool|store\\.fixture)\\.ts$",
      ),
      { path: packages("pg", "mysql2") },
    ),
    forbid(
      "database-has-one-home",
      "Only the store knows its database.",
      { pathNot: "^lib/store/" },
      { path: packages("better-sqlite3", "kysely") },
    ),
    forbid(
      "credentials-have-one-home",
      "Cookies are sealed, and the provider is spoken to, in one place each.",
      outsideTests(PRODUCT, "^lib/access/(seal|oidc)\\.ts$"),
      { path: packages("iron-session", "openid-client", "oidc-provider") },
    ),
    forbid(
      "rules-are-pure",
      "A diagnosis follows from the facts alone, so it can be made again from a snapshot.",
      PURE,
      {
        path: [
          "^lib/(investigation|store|service|config|core/net)/",
          "/(client|verbs)/",
          "/collect[^/]*(/|\\.ts$)",
          NODE_IO,
        ],
      },
    ),
    forbid(
      "entries-call-the-service",
      "Routes and commands parse, call a verb and render.",
      outsideTests("^(app|cli)/"),
      {
        path: "^lib/",
        pathNot: "^lib/(model|wording|service|[^/]+/verbs|runs/runners)/",
      },
    ),
    forbid(
      "init-has-no-route",
      "init calls the addresses that it is given, and a request must never choose one.",
      { path: "^(app|components)/" },
      { path: "^lib/setup/(init/|verbs/draft-config)" },
    ),
    forbid("components-only-render", "Components may end up in the browser.", outsideTests("^components/"), {
      path: "^(lib|app|cli)/",
      pathNot: "^lib/(model|wording)/",
    }),
    forbid(
      "ui-knows-no-domain",
      "components/ui holds parts that would fit any product.",
      { path: "^components/ui/" },
      { path: "^(lib|components)/", pathNot: "^components/ui/" },
    ),
    forbid(
      "product-knows-no-lab",
      "The product must not be able to tell the lab from production.",
      { path: PRODUCT },
      { path: "^(bench|lab|e2e)/" },
    ),
    forbid("product-ships-no-tests", "Fixtures are for tests.", outsideTests(PRODUCT, FIXTURE), {
      path: ["^test/", TEST, FIXTURE],
    }),
    forbid(
      "lab-knows-no-product",
      "Ground truth must not come from the code that it judges.",
      { path: "^lab/" },
      { path: PRODUCT },
    ),
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    exclude: { path: "^lab/target/" },
    // Imports of types count too.
    tsPreCompilationDeps: true,
    tsConfig: { fileName: "tsconfig.json" },
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "require", "node", "default"] },
  },
};
