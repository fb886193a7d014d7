"""From a notebook as somebody saved it to the verdicts on its answers."""

import sys

# jsonschema imports this optional package if it can, and the import spends seconds building
# parsers for IRIs. No notebook schema and no lab has one, so grading does without.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
