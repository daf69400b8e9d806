"""The method `program`, which learns the smallest logic program. docs/architecture.md explains the search."""
