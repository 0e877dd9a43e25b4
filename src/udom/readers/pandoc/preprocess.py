"""Rewriting of flattened LaTeX into input for pandoc, with annotations for what it would drop."""

from collections.abc import Callable
from dataclasses import dataclass, field

from udom.readers.latex.bibliography import CitationFormatter
from udom.readers.latex.tex.lexer import tokenize
from udom.readers.latex.tex.stream import TokenStream
from udom.readers.latex.tex.tokens import PAR, Token, Tokens, to_string, to_tex_source, wrap_in_braces
from udom.readers.pandoc.numbering import Annotation, Counters

ANNOTATION_URL_SCHEME = "udom:"
_MATH_ONLY_REPLACEMENTS = {"_": "\\_", "^": "", "#": ""}


@dataclass
class OpenGroup:
    """A brace group or environment that is open in the output."""

    name: str
    closing_tokens: Tokens = field(default_factory=list)
    annotation: Annotation | None = None
    child_count: int = 0  # List items, subfigures or subequations so far.

    @property
    def is_tabular(self) -> bool:
        return "tabular" in self.closing_tokens


type Handler = Callable[[Preprocessor, str], None]


class Preprocessor(TokenStream):
    """Token stream that rewrites LaTeX for pandoc and collects annotations.

    The output is always balanced, because one unbalanced brace makes pandoc reject the whole document.
    """

    def __init__(self, handlers: dict[str, Handler], counters: Counters, citer: CitationFormatter) -> None:
        super().__init__()
        self.handlers, self.counters, self.citer = handlers, counters, citer
        self.output_tokens: Tokens = []
        self.annotations: list[Annotation] = []
        self.open_groups: list[OpenGroup] = []
        self.label_target = Annotation("none")  # The construct that the next label refers to.
        self.theorems: dict[str, tuple[str, str]] = {}  # Display name and counter, by environment.
        self.front_matter: dict[str, list[Tokens]] = {"title": [], "author": []}

    @property
    def in_tabular(self) -> bool:
        """Whether the innermost open group is a tabular, the only context in which pandoc accepts `&`."""
        return bool(self.open_groups) and self.open_groups[-1].is_tabular

    def rewrite_tokens(self, tokens: Tokens) -> Tokens:
        """Return `tokens` rewritten by the handlers, with all groups closed."""
        saved_state = self.output_tokens, self.open_groups
        self.output_tokens, self.open_groups = [], []
        with self.isolate_input(tokens):
            while token := self.read_token():
                self._rewrite_token(token)
        while self.open_groups:
            self.output_tokens += self.open_groups.pop().closing_tokens
        rewritten, (self.output_tokens, self.open_groups) = self.output_tokens, saved_state
        return rewritten

    def emit_annotation(self, annotation: Annotation, content: Tokens | None = None) -> None:
        """Record `annotation` and emit a link around `content` whose URL contains the annotation's index."""
        self.annotations.append(annotation)
        url = f"{ANNOTATION_URL_SCHEME}{len(self.annotations) - 1}"
        self.output_tokens += ["\\href", *wrap_in_braces([url]), *wrap_in_braces(self.rewrite_inline(content or []))]

    def rewrite_inline(self, tokens: Tokens) -> Tokens:
        """Return `tokens` rewritten by the handlers, with paragraph breaks replaced by spaces."""
        return [" " if token == PAR else token for token in self.rewrite_tokens(tokens)] if tokens else []

    def begin_environment(self, name: str, output_name: str, annotation: Annotation | None = None) -> None:
        """Open the environment `name` as `output_name`, or as plain paragraphs if `output_name` is empty."""
        opening, closing = (
            [side, *wrap_in_braces([output_name])] if output_name else [PAR] for side in ("\\begin", "\\end")
        )
        if output_name in ("", "tabular") and any(group.is_tabular for group in self.open_groups):
            opening, closing = [" ", "{"], ["}", " "]  # A cell cannot contain blocks.
        self.output_tokens += opening
        self.open_groups.append(OpenGroup(name, closing, annotation))
        if annotation is not None:
            self.emit_annotation(annotation)
            self.output_tokens.append(PAR)

    def end_environment(self, name: str) -> None:
        """Close the innermost group called `name` and all groups inside it, if there is one."""
        if any(group.name == name for group in self.open_groups):
            while (group := self.open_groups.pop()).name != name:
                self.output_tokens += group.closing_tokens
            self.output_tokens += group.closing_tokens

    def find_innermost_group(self, *names: str) -> OpenGroup | None:
        return next((group for group in reversed(self.open_groups) if group.name in names), None)

    def read_string_argument(self) -> str:
        return to_string(self.read_argument())

    def read_environment_body(self, environment: str) -> Tokens:
        """Consume and return the raw tokens up to the matching end of `environment`."""
        tokens: Tokens = []
        depth = 1
        while token := self.read_token():
            if token in ("\\begin", "\\end"):
                name = self.read_argument()
                depth += (1 if token == "\\begin" else -1) * (to_string(name) == environment)
                if not depth:
                    break
                tokens += [token, *wrap_in_braces(name)]
            else:
                tokens.append(token)
        return tokens

    def _rewrite_token(self, token: Token) -> None:
        if handler := self.handlers.get(token):
            handler(self, token.removeprefix("\\"))
        elif token == "{":
            self.output_tokens.append(token)
            self.open_groups.append(OpenGroup(token, ["}"]))
        elif token == "}":
            if self.open_groups and self.open_groups[-1].name == "{":
                self.end_environment("{")
        elif token == "&" and not self.in_tabular:
            self.output_tokens.append(" ")
        elif replacement := _MATH_ONLY_REPLACEMENTS.get(token[0], token):
            self.output_tokens.append(replacement)


def build_pandoc_input(preprocessor: Preprocessor, preamble: Tokens, body: Tokens) -> str:
    """Return the LaTeX document to pass to pandoc. Only the title and authors of `preamble` are kept."""
    preprocessor.rewrite_tokens(preamble)
    text = preprocessor.rewrite_tokens(body)
    title = (
        preprocessor.rewrite_inline(preprocessor.front_matter["title"][-1])
        if preprocessor.front_matter["title"]
        else []
    )
    authors = [
        token
        for author in preprocessor.front_matter["author"]
        if author
        for token in ("\\and", *preprocessor.rewrite_inline(author))
    ][1:]
    header = [*tokenize(r"\documentclass{article}\title"), *wrap_in_braces(title), "\\author", *wrap_in_braces(authors)]
    return to_tex_source([*header, *tokenize(r"\begin{document}"), *text, *tokenize(r"\end{document}")])
