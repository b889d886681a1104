// Runs `clickhouse local` from chDB's shared library with this process's arguments. Unlike chDB's Session API, that
// entry point has listeners and system logs. Plain JavaScript, so that a node runs no loader beside the engine.
import { libchdbPath } from "chdb/libchdb";
import ffi from "ffi-rs";

const argv = ["clickhouse", ...process.argv.slice(2)];

ffi.open({ library: "chdb", path: libchdbPath() });
ffi.load({
  library: "chdb",
  funcName: "chdb_query_cmdline",
  retType: ffi.DataType.External,
  paramsType: [ffi.DataType.I32, ffi.DataType.StringArray],
  paramsValue: [argv.length, argv],
});
