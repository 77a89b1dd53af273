"""The package's own source, parsed, for the tests that read it."""

import ast

from tests.manual import ROOT

PACKAGE = ROOT / "src/taskwarden"
MODULES = {path.relative_to(PACKAGE): ast.parse(path.read_bytes()) for path in sorted(PACKAGE.rglob("*.py"))}
