"""The decision log: checking a change against it, and auditing it. A sibling of the review."""
