"""Graphs of which source file depends on which. A node has no suffix, so x.c and x.h are one."""

import ast
import os
import re
from collections import defaultdict
from pathlib import Path

import networkx as nx

_NOT_CODE = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|(?<!\w)'(?:\\.|[^'\\\n])+'""", re.DOTALL)
_DIRECTIVE = re.compile(r"^[ \t]*#(?:\\\n|[^\n])*", re.MULTILINE)
_ATTRIBUTE = re.compile(r"__attribute__\s*\(\((?:[^()]|\([^()]*\))*\)\)|\[\[.*?\]\]")
_MACRO_CALL = re.compile(r"^[A-Z_]+\((?:[^()]|\([^()]*\))*\)", re.MULTILINE)
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">]+)', re.MULTILINE)
_NAME = re.compile(r"(?<![\w.])(?<!->)[A-Za-z_]\w*")  # not a member's
_DECLARED = re.compile(r"([\w:]+)\s*(?:\((?!\*)|\)\s*\(|\[|=|$)")
_JS_IMPORT = re.compile(r"""\b(?:from|import)\s*\(?\s*["'](\.[^"']+)["']""")
_JS_DECLARED = re.compile(r"\b(?:function|class|const|let|var) (\w+)")
_JS_GLOBAL = re.compile(r"^(?:async )?" + _JS_DECLARED.pattern, re.MULTILINE)
_JS_PARAMETERS = re.compile(r"\bfunction ?\w*\(([^)=]*)")
_JS_NOT_CODE = re.compile(_NOT_CODE.pattern + r"|`[^`]*`", re.DOTALL)
_JS_PLACEHOLDER = re.compile(r"\$\{([^}]*)")
_JS_NAME = re.compile(r"(?:(?<![\w.])|(?<=\.\.\.))[A-Za-z_]\w*\b(?!:)")  # not a member's or a key's


def circles(graph):
    """One circle from each tangle of files."""
    tangles = (graph.subgraph(files) for files in nx.strongly_connected_components(graph) if len(files) > 1)
    return [
        [f"{a} -> {b} ({tangle.edges[a, b]['why']})" for a, b in nx.find_cycle(tangle, min(tangle))]
        for tangle in tangles
    ]


def _graph(root, edges):
    graph = nx.DiGraph()
    for user, used, why in edges:
        a, b = (str(path.relative_to(root).with_suffix("")) for path in (user, used))
        if a != b:
            graph.add_edge(a, b, why=why)
    return graph


class CFile:
    """What a C or C++ file declares, defines and uses at link time. It is read, since compiling is slow."""

    def __init__(self, path):
        text = path.read_text()
        self.path = path
        self.includes = _INCLUDE.findall(text)
        code = _ATTRIBUTE.sub("", _NOT_CODE.sub(" ", text))
        self.declared, self.defined, self.classes, self.members_of = set(), set(), set(), set()
        private = set()
        self.used = set(_NAME.findall(" ".join(re.findall(r"#\s*define(?:\\\n|[^\n])*", code))))
        code = _DIRECTIVE.sub("", code)
        self.used |= set(_NAME.findall(" ".join(_MACRO_CALL.findall(code))))
        for head, body, is_private in _statements(_MACRO_CALL.sub("", code)):
            words = head.split()
            if "typedef" not in words:
                self.used |= set(_NAME.findall(body + head.partition("=")[2]))
            if found := re.fullmatch(r"(?:class|struct)\s+(\w+)[^(=]*", head, re.DOTALL) if body else None:
                self.classes.add(found[1])
            elif words and words[0] not in ("typedef", "using", "enum") and (found := _DECLARED.search(head)):
                name, is_function = found[1], found[0].endswith("(") and ")" not in found[0]
                if "::" in name:
                    self.members_of.add(name.split("::")[0])
                elif is_private or {"static", "inline", "constexpr"} & set(words):
                    private.add(name)
                elif not body and (is_function or "extern" in words):
                    self.declared.add(name)
                elif found.start() and words[:-1] not in (["class"], ["struct"]):
                    self.defined |= {name, *([] if "(" in head else re.findall(r"(\w+)\s*,", head))}
        self.used -= private | self.defined


def _statements(code):
    """Of each at the top level: its head, its body in braces, and whether an unnamed namespace hides it."""
    start = depth = opened = 0
    scopes = []
    for mark in re.finditer(r"[{};]", code):
        if depth:
            depth += {"{": 1, "}": -1, ";": 0}[mark[0]]
            if not depth:
                yield code[start:opened].strip(), code[opened : mark.end()], any(scopes)
        elif mark[0] == ";":
            yield code[start : mark.start()].strip(), "", any(scopes)
        elif mark[0] == "}":
            scopes.pop()
        elif re.fullmatch(r"extern|namespace\s*[\w:]*", head := code[start : mark.start()].strip()):
            scopes.append(head == "namespace")
        else:
            depth, opened = 1, mark.start()
        start = start if depth else mark.end()


def c_graph(root, include_folders):
    """By `#include` and by symbols.

    A header without a source file of its own is an interface. A call through it into another folder depends
    only on that header: this is how a platform calls up, and how one call reaches each of several platforms.
    """
    paths = (p for folder in include_folders for p in folder.rglob("*") if p.suffix in (".c", ".cc", ".h"))
    files = {path: CFile(path) for path in sorted(set(paths))}
    definers, interfaces = defaultdict(list), set()
    for path, file in files.items():
        for name in file.defined if path.suffix != ".h" else ():
            definers[name].append(path)
        if not {path.with_suffix(".c"), path.with_suffix(".cc")} & files.keys():
            interfaces |= file.declared

    def edges():
        for path, file in files.items():
            for name in file.includes:
                places = (Path(os.path.normpath(start / name)) for start in (path.parent, *include_folders))
                if included := next((place for place in places if place in files), None):
                    yield path, included, "#include"
            for name in sorted(file.used & definers.keys()):
                for definer in definers[name]:
                    if name not in interfaces or definer.parent == path.parent:
                        yield path, definer, name
            for other in files.values():
                for name in file.classes & other.members_of - other.classes:
                    yield path, other.path, name

    return _graph(root, edges())


def javascript_graph(root):
    """By `import`, and by the global names through which the scripts of a page reach each other."""
    texts = {path: path.read_text() for path in sorted(root.rglob("*.js"))}
    owners = {name: path for path, text in texts.items() for name in _JS_GLOBAL.findall(text)}

    def edges():
        for path, text in texts.items():
            for name in _JS_IMPORT.findall(text):
                yield path, Path(os.path.normpath(path.parent / name)), "import"
            code = _JS_NOT_CODE.sub(lambda found: " ".join(_JS_PLACEHOLDER.findall(found[0])) or " ", text)
            own = {*_JS_DECLARED.findall(code), *re.findall(r"\w+", " ".join(_JS_PARAMETERS.findall(code)))}
            for name in sorted(set(_JS_NAME.findall(code)) - own):
                if owner := owners.get(name):
                    yield path, owner, name

    return _graph(root, edges())


def python_graph(package):
    """With the imports inside functions, and those for type checkers."""

    def file_of(parts):
        path = package.parent.joinpath(*parts)
        return next((p for p in (path.with_suffix(".py"), path / "__init__.py") if p.is_file()), None)

    def edges():
        for path in package.rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text())):
                start = []
                if isinstance(node, ast.ImportFrom):
                    start += path.relative_to(package.parent).parts[: -node.level] if node.level else []
                    start += node.module.split(".") if node.module else []
                for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                    parts = [*start, *alias.name.split(".")]
                    if parts[0] == package.name and (used := file_of(parts) or file_of(start)):
                        yield path, used, f"line {node.lineno}"

    return _graph(package.parent, edges())
