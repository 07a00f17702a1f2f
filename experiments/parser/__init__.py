"""The recipe for the bundled parser, and the measurements quoted in docs/parser.md."""
