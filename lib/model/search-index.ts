/** What a run needs to know of an index that canal-adapter writes. It holds no credential. */
export interface IndexTarget {
  name: string;
}

export interface SearchIndex {
  target: IndexTarget;
}
