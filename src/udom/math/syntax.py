"""Parsing of a formula into a tree of tokens, groups and environments, and its serialization."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from udom.text.formula_tokenizer import TOKEN

MAX_DEPTH = 40  # Real formulas nest about ten levels; this bounds the recursion.

# In diagrams, `@` starts an arrow and is not a letter of the preceding command.
_DIAGRAM_ARROW_START = re.compile(r"(?<=[a-zA-Z])@")
_TRAILING_CONTROL_WORD = re.compile(r"(?<!\\)(?:\\\\)*\\[a-zA-Z@]+\Z")
_MAX_CONTROL_WORD_LENGTH = 64
_DECIMAL = r"(?:\d+[.,]?\d*|[.,]\d+)"
_UNITS = "pt|pc|in|bp|cm|mm|dd|cc|sp|em|ex|mu|px"
_LENGTH = (
    rf"[-+ ]*(?:{_DECIMAL} ?(?:true ?)?(?:{_UNITS}|fil{{1,3}})|(?:{_DECIMAL} ?)?\\(?:(?:wd|ht|dp) ?\d+|[a-zA-Z@]+))"
)
_GLUE = re.compile(rf" ?=?({_LENGTH})(?: ?plus{_LENGTH})?(?: ?minus{_LENGTH})? ?")
_ABSOLUTE_LENGTH = re.compile(rf"([-+ ]*)({_DECIMAL}) ?(?:true ?)?({_UNITS})")
_NUMBER = re.compile(r" ?=? ?(-?\d+|\\@[mM]\b) ?")
# A row may start with a bracket, so only an unambiguous length counts as the gap above it.
_ROW_GAP_LENGTH = rf"{_DECIMAL} ?(?:{_UNITS})|{_DECIMAL}? ?\\(?:jot|[a-z]*(?:skip|amount|height|width|sep))"
_ROW_GAP = re.compile(rf"\*?(?: ?\[[-+ ]*(?:{_ROW_GAP_LENGTH}) ?\])?")
_MAX_LOOKAHEAD_TOKENS = 80  # More than any length or number needs.


class UnrepairableFormulaError(Exception):
    """The formula cannot be rewritten without guessing its meaning."""


@dataclass
class Group:
    """A brace group, or the body of an environment if `environment` is set."""

    nodes: list[Node] = field(default_factory=list)
    environment: str = ""


Node = str | Group


def parse_formula(latex: str) -> list[Node]:
    """Parse `latex` into a tree of nodes.

    Unclosed groups are closed, and unmatched closing delimiters are dropped.
    """
    stack = [Group()]
    if "{CD}" in latex or r"\xymatrix" in latex:
        latex = _DIAGRAM_ARROW_START.sub(" @", latex)
    for match in TOKEN.finditer(latex):
        token, name = match[0], match["environment"] or ""
        if token in ("{", r"\bgroup") or match["boundary"] == "begin":
            if len(stack) > MAX_DEPTH:
                raise UnrepairableFormulaError
            stack[-1].nodes.append(group := Group(environment=name))
            stack.append(group)
        elif token in ("}", r"\egroup") or match["boundary"] == "end":
            del stack[
                next(
                    (index for index in range(len(stack) - 1, 0, -1) if stack[index].environment == name), len(stack)
                ) :
            ]
        else:
            stack[-1].nodes.append(token)
    return stack[0].nodes


def serialize_nodes(nodes: Iterable[Node]) -> str:
    """Convert `nodes` back to LaTeX."""
    return join_latex(
        node if isinstance(node, str) else wrap_in_group(serialize_nodes(node.nodes), node.environment)
        for node in nodes
    )


def wrap_in_group(body: str, environment: str = "") -> str:
    """Wrap `body` in braces, or in `environment` if one is given."""
    return rf"\begin{{{environment}}}{body}\end{{{environment}}}" if environment else f"{{{body}}}"


def join_latex(fragments: Iterable[str]) -> str:
    """Concatenate `fragments`, inserting a space where a command name would merge with following letters."""
    joined = [""]
    for fragment in filter(None, fragments):
        if (fragment[0].isalpha() or fragment[0] == "@") and ends_with_control_word(joined[-1]):
            joined.append(" ")
        joined.append(fragment)
    return "".join(joined)


def ends_with_control_word(latex: str) -> bool:
    """Return whether `latex` ends with a command whose name consists of letters."""
    return "\\" in latex and bool(_TRAILING_CONTROL_WORD.search(latex[-_MAX_CONTROL_WORD_LENGTH:]))


def is_control_word(node: Node) -> bool:
    """Return whether `node` is a command whose name consists of letters.

    TeX skips the spaces after such a command.
    """
    return isinstance(node, str) and node[0] == "\\" and (node[1:2].isalpha() or node[1:2] == "@")


def split_nodes(nodes: list[Node], separators: Collection[str]) -> list[list[Node]]:
    """Split `nodes` at the top-level tokens that are in `separators`."""
    parts: list[list[Node]] = [[]]
    for node in nodes:
        if isinstance(node, str) and node in separators:
            parts.append([])
        else:
            parts[-1].append(node)
    return parts


def parse_absolute_length(latex: str) -> str | None:
    """Return the length in `latex` in KaTeX syntax, without stretch or shrink.

    Returns None if the length depends on the page or on a box.
    """
    glue = _GLUE.fullmatch(latex.strip())
    match = glue and _ABSOLUTE_LENGTH.fullmatch(glue[1].strip())
    return f"{'-' * (match[1].count('-') % 2)}{match[2].replace(',', '.')}{match[3]}" if match else None


class NodeStream:
    """A cursor over nodes that reads arguments as TeX does."""

    def __init__(self, nodes: list[Node]) -> None:
        self._nodes = nodes
        self._index = 0

    def __bool__(self) -> bool:
        return self._index < len(self._nodes)

    def read_node(self) -> Node:
        """Consume and return the next node; raise `UnrepairableFormulaError` at the end of the stream."""
        if not self:
            raise UnrepairableFormulaError
        self._index += 1
        return self._nodes[self._index - 1]

    def peek_node(self) -> Node | None:
        """Return the next node that is not a space without consuming it, or None at the end."""
        index = self._find_non_space_index()
        return self._nodes[index] if index < len(self._nodes) else None

    def skip_spaces(self) -> None:
        self._index = self._find_non_space_index()

    def accept_token(self, token: str) -> bool:
        """Consume `token` if it is the next node other than a space, and return whether it was."""
        if is_next := self.peek_node() == token:
            self._index = self._find_non_space_index() + 1
        return is_next

    def read_argument(self) -> list[Node]:
        """Consume a mandatory argument and return its nodes: a brace group's content, or a single node."""
        self.skip_spaces()
        node = self.read_node()
        return node.nodes if isinstance(node, Group) and not node.environment else [node]

    def read_optional_argument(self, opener: str = "[", closer: str = "]") -> list[Node] | None:
        """Consume an argument between `opener` and `closer` and return its nodes, or None if it is absent."""
        return self.read_until(closer, opener) if self.accept_token(opener) else None

    def read_until(self, closer: str, opener: str | None = None) -> list[Node]:
        """Consume the nodes through `closer`, and return those before it.

        Nested pairs of `opener` and `closer` are included in the result.
        """
        nodes: list[Node] = []
        depth = 0
        while (node := self.read_node()) != closer or depth:
            depth += (node == opener) - (node == closer)
            nodes.append(node)
        return nodes

    def read_remaining_nodes(self) -> list[Node]:
        start, self._index = self._index, len(self._nodes)
        return self._nodes[start:]

    def read_length(self) -> str:
        """Consume and return a dimension or glue without braces, or return "" if there is none."""
        return self.read_pattern(_GLUE)

    def read_number(self) -> str:
        """Consume and return an integer with its optional equals sign, or return "" if there is none."""
        return self.read_pattern(_NUMBER)

    def skip_row_gap(self) -> None:
        """Skip the star and the bracketed length that may follow a row separator."""
        self.read_pattern(_ROW_GAP)

    def read_pattern(self, pattern: re.Pattern[str]) -> str:
        """Consume and return the text that `pattern` matches next, or return "" if it does not match."""
        lookahead = [
            node if isinstance(node, str) else "{"
            for node in self._nodes[self._index : self._index + _MAX_LOOKAHEAD_TOKENS]
        ]
        match = pattern.match("".join(lookahead))
        consumed_text = ""
        while match and len(consumed_text) < match.end():
            consumed_text += serialize_nodes([self.read_node()])
        return consumed_text

    def _find_non_space_index(self) -> int:
        index = self._index
        while index < len(self._nodes) and self._nodes[index] == " ":
            index += 1
        return index
