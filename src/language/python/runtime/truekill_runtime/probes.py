"""Compiles a file with probes for reach, or a part of it with one mutant's patch.

A mutant has no switch: its code is what the patch would give. All code counts the turns of its loops.
"""

from __future__ import annotations
import __future__

import ast
import bisect
import itertools
import marshal
import warnings
from collections.abc import Iterator
from types import CodeType
from typing import Any, TypedDict, TypeVar

BOM = b"\xef\xbb\xbf"
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
LOOPS = (ast.While, ast.For, ast.AsyncFor)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp)
Node = TypeVar("Node", bound=ast.AST)
# A function's name and first line, as its code has them.
Scope = tuple[str, int]
# A function that is in no other: its first line, its bytes, and the heads of its classes.
Outermost = tuple[int, int, int, tuple[str, ...]]


class Condition(TypedDict):
    id: int
    start: int
    end: int
    # Only its truth is used.
    is_tested: bool


class Mutant(TypedDict):
    start: int
    end: int
    replacement: str
    condition: Condition | None


class Table(TypedDict):
    code: bytes
    # The mutants that each probe stands for, and the conditions among them.
    probes: dict[int, tuple[list[int], list[int]]]
    # For a mutant inside any: the functions around it, outermost first.
    scopes: dict[int, tuple[Outermost | None, tuple[Scope, ...]]]


def instrument(text: bytes, path: str, mutants: dict[int, Mutant]) -> Table:
    tree, prober = parse(text, path), Prober(text, mutants)
    prober.statements(tree.body, sorted(mutants, key=lambda it: mutants[it]["start"]))
    code = marshal.dumps(build(tree, path))
    return {"code": code, "probes": prober.probes, "scopes": prober.scopes}


def patch_module(text: bytes, path: str, mutant: Mutant) -> CodeType:
    return build(parse(patched(text, 0, len(text), mutant), path), path)


def patch_function(
    text: bytes, mutant: Mutant, outermost: Outermost, module: CodeType, old: list[CodeType]
) -> CodeType:
    """A module of that function alone. The `old` functions in it keep their free variables."""
    line, start, end, classes = outermost
    lines = patched(text, start, max(end, mutant["end"]), mutant).decode()
    head = "\n" * (line - 2) + "if 1:\n" if lines[0].isspace() else "\n" * (line - 1)
    tree = parse(f"{head}{lines}\n", module.co_filename)
    free = {
        (code.co_name, code.co_firstlineno): code.co_freevars for code in old if code.co_freevars
    }
    for node in list(ast.walk(tree)) if free else ():
        if isinstance(node, (*FUNCTIONS, ast.Lambda)) and scope_of(node) in free:
            use = snippet(f"() if 1 else ({', '.join(free[scope_of(node)])},)", node)
            if isinstance(node, ast.Lambda):
                use.value.body, node.body = node.body, use.value
            else:
                node.body.append(use)
    for header in reversed(classes):
        around = ast.parse(f"class {header}: pass")
        around.body[0].body, tree = tree.body, around  # type: ignore[attr-defined]
    return build(tree, module.co_filename, module.co_flags & __future__.annotations.compiler_flag)


def patched(text: bytes, start: int, end: int, mutant: Mutant) -> bytes:
    condition = mutant["condition"]
    low, high = (condition["start"], condition["end"]) if condition else (start, end)
    new = text[low : mutant["start"]] + mutant["replacement"].encode() + text[mutant["end"] : high]
    if condition:
        value = b"True if (%b) else False" if condition["is_tested"] else b"(%b)"
        new = b"(_truekill_tally(%d, %b))" % (condition["id"], value % new)
    return text[start:low] + new + text[high:end]


def parse(text: bytes | str, path: str) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(text, path)


def build(tree: ast.Module, path: str, flags: int = 0) -> CodeType:
    count_turns(tree)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        code: CodeType = compile(tree, path, "exec", flags, dont_inherit=True)
    return code


def count_turns(node: ast.AST) -> None:
    for field in "body", "orelse", "finalbody", "handlers", "cases":
        for inner in getattr(node, field, ()):
            count_turns(inner)
    if isinstance(node, LOOPS):
        node.body.insert(0, snippet("_truekill_turn() or _truekill_check()", node.body[0]))


def snippet(text: str, beside: ast.AST) -> Any:
    statement = ast.parse(text).body[0]
    for node in ast.walk(statement):
        placed(node, beside)
    return statement


def placed(node: Node, beside: Any) -> Node:
    """On the first line of its neighbour, so that tracing sees no line that it would not have."""
    line = first_line(beside)
    vars(node).update(lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)
    return node


def first_line(node: Any) -> int:
    decorators = getattr(node, "decorator_list", None)
    line: int = decorators[0].lineno if decorators else node.lineno
    return line


def scope_of(node: ast.AST) -> Scope:
    unnamed = "<lambda>" if isinstance(node, ast.Lambda) else "<genexpr>"
    return getattr(node, "name", unnamed), first_line(node)


def codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes(constant)


def is_optional(parent: ast.AST, field: str, index: int) -> bool:
    """Whether this part of a node may go unevaluated when the node is run."""
    if isinstance(parent, ast.BoolOp):
        return index > 0
    if isinstance(parent, (ast.IfExp, ast.Lambda)):
        return field in ("body", "orelse")
    if isinstance(parent, COMPREHENSIONS):
        return field != "generators"
    return field in ("ifs", "guard", "msg") or isinstance(parent, ast.ExceptHandler)


class Prober:
    """Gives each mutant to the innermost statement or optional expression that holds it.

    Each method takes the mutants inside its node in the order of the text, and returns those that
    got no probe there.
    """

    def __init__(self, text: bytes, mutants: dict[int, Mutant]) -> None:
        skipped = len(BOM) if text.startswith(BOM) else 0
        lines = text[skipped:].splitlines(keepends=True)
        self.lines = [0, *itertools.accumulate(map(len, lines), initial=skipped)]
        self.mutants = mutants
        conditions = (mutant["condition"] for mutant in mutants.values())
        self.conditions = {(it["start"], it["end"]): it for it in conditions if it}
        self.probes: dict[int, tuple[list[int], list[int]]] = {}
        self.scopes: dict[int, tuple[Outermost | None, tuple[Scope, ...]]] = {}
        self.classes: tuple[str, ...] = ()
        self.outermost: Outermost | None = None
        self.around: tuple[Scope, ...] = ()

    def span(self, node: Any) -> tuple[int, int]:
        column = 0 if getattr(node, "decorator_list", None) else node.col_offset
        return self.lines[first_line(node)] + column, self.lines[
            node.end_lineno
        ] + node.end_col_offset

    def within(self, node: ast.AST, ids: list[int], starts: list[int]) -> list[int]:
        start, end = self.span(node)
        return ids[bisect.bisect_left(starts, start) : bisect.bisect_left(starts, end)]

    def probe(self, ids: list[int]) -> ast.Constant:
        conditions = (self.mutants[it]["condition"] for it in ids)
        self.probes[ids[0]] = ids, sorted({it["id"] for it in conditions if it})
        if self.around:
            self.scopes.update(dict.fromkeys(ids, (self.outermost, self.around)))
        return ast.Constant(ids[0])

    def statements(self, body: list[ast.stmt], ids: list[int]) -> list[int]:
        starts, taken, old = [self.mutants[it]["start"] for it in ids], set(), body[:]
        body.clear()
        for statement in old:
            inside = self.within(statement, ids, starts)
            taken.update(inside)
            if rest := inside and self.parts(statement, inside):
                parts = ast.Name("_truekill_flags", ast.Load()), self.probe(rest), ast.Constant(1)
                flags, index, one = (placed(part, statement) for part in parts)
                target = placed(ast.Subscript(flags, index, ast.Store()), statement)
                body.append(placed(ast.Assign([target], one), statement))
            body.append(statement)
        return [it for it in ids if it not in taken]

    def parts(self, node: ast.AST, ids: list[int]) -> list[int]:
        for field, value in ast.iter_fields(node):
            if not ids or isinstance(node, ast.JoinedStr):
                break
            outside = self.classes, self.outermost, self.around
            self.enter(node, field)
            if isinstance(value, list) and value and isinstance(value[0], ast.stmt):
                ids = self.statements(value, ids)
            elif isinstance(value, list):
                ids = self.children(node, field, value, ids)
            elif isinstance(value, ast.AST):
                ids = self.children(node, field, only := [value], ids)
                setattr(node, field, only[0])
            self.classes, self.outermost, self.around = outside
        return ids

    def enter(self, node: ast.AST, field: str) -> None:
        if isinstance(node, ast.ClassDef) and field == "body":
            generics = ", ".join(it.name for it in getattr(node, "type_params", ()))
            self.classes += (f"{node.name}[{generics}]" if generics else node.name,)
        elif isinstance(node, ast.GeneratorExp) or (
            isinstance(node, (*FUNCTIONS, ast.Lambda)) and field == "body"
        ):
            if isinstance(node, FUNCTIONS) and not self.around:
                line = first_line(node)
                self.outermost = line, self.lines[line], self.span(node)[1], self.classes
            self.around += (scope_of(node),)

    def children(self, parent: ast.AST, field: str, nodes: list[Any], ids: list[int]) -> list[int]:
        starts, taken = [self.mutants[it]["start"] for it in ids], set()
        for index, node in enumerate(nodes):
            if isinstance(node, ast.expr):
                span = self.span(node)
                inside = self.within(node, ids, starts)
                inside = [it for it in inside if self.mutants[it]["end"] <= span[1]]
                rest = inside and self.parts(node, inside)
                if span in self.conditions:
                    nodes[index] = observed(node, self.conditions[span])
                if rest and is_optional(parent, field, index) and not isinstance(node, ast.Starred):
                    flag = call("_truekill_flag", self.probe(rest), ast.Constant(1), node)
                    nodes[index], rest = (
                        placed(ast.BoolOp(ast.Or(), [flag, nodes[index]]), node),
                        [],
                    )
                taken.update(set(inside).difference(rest))
            elif isinstance(node, ast.AST) and node._fields:
                inside = self.within(node, ids, starts) if hasattr(node, "lineno") else ids
                taken.update(set(inside).difference(self.parts(node, inside)))
        return [it for it in ids if it not in taken]


def observed(node: ast.expr, condition: Condition) -> ast.expr:
    value = node
    if condition["is_tested"]:
        yes, no = (placed(ast.Constant(truth), node) for truth in (True, False))
        value = placed(ast.IfExp(node, yes, no), node)
    return call("_truekill_saw", ast.Constant(condition["id"]), value, node)


def call(name: str, first: ast.expr, second: ast.expr, beside: ast.expr) -> ast.expr:
    parts = ast.Name(name, ast.Load()), first, second
    function, *arguments = (it if hasattr(it, "lineno") else placed(it, beside) for it in parts)
    return placed(ast.Call(function, arguments, []), beside)
