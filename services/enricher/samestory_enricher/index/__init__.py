"""The vector index: one interface over arrays in memory, Qdrant Edge and a Qdrant server."""
