"""Resolution of inputs (paths, ids, URLs, lists) to the raw bytes of a paper's sources."""
