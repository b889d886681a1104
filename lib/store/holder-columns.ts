import type { Holder } from "@/lib/model/sign-in";
import type { HolderColumns } from "./tables";

export function holderColumns({ kind, id, stamp }: Holder): HolderColumns {
  return { holder_kind: kind, holder_id: id, holder_stamp: stamp };
}

export function holderOf(row: HolderColumns): Holder {
  return { kind: row.holder_kind, id: row.holder_id, stamp: row.holder_stamp };
}
