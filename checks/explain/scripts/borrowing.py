"""Copies from the runtime the definitions that a script uses, and those that they use."""

from __future__ import annotations

import ast
from functools import cache
from importlib.resources import files

_IMPORTS = {"cache": "from functools import cache", "product": "from itertools import product"}


class _Plain(ast.NodeTransformer):
    """Drops annotations, and `strict`, which Python before 3.10 does not know."""

    def visit_arg(self, node: ast.arg) -> ast.arg:
        return ast.arg(node.arg)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        assert node.value is not None
        return ast.copy_location(ast.Assign([node.target], node.value), node)

    def visit_keyword(self, node: ast.keyword) -> ast.AST | None:
        return None if node.arg == "strict" else node


@cache
def definitions() -> dict[str, ast.stmt]:
    found: dict[str, ast.stmt] = {}
    for node in _Plain().visit(ast.parse((files(__package__) / "runtime.py").read_text(encoding="utf-8"))).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            found[node.name] = node
        elif isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Name):
            found[target.id] = node
    return found


def _globals_of(tree: ast.AST) -> set[str]:
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    own = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    own |= {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    own -= {name for node in ast.walk(tree) if isinstance(node, ast.Global) for name in node.names}
    return {node.id for node in names} - own


def borrowed(code: str) -> tuple[list[str], list[str]]:
    """The imports and the definitions that some code needs."""
    known, wanted = definitions(), _globals_of(ast.parse(code))
    while more := {used for name in wanted & known.keys() for used in _globals_of(known[name])} - wanted:
        wanted |= more
    imports = [line for name, line in _IMPORTS.items() if name in wanted]
    return imports, [ast.unparse(node) for name, node in known.items() if name in wanted]
