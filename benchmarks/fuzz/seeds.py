"""The seed corpus: excerpts of papers, and the commands that the parsers support. It is never written to disk."""

import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from random import Random

from udom.errors import UdomError
from udom.math.rewrite import is_rewritable_command
from udom.readers.latex import read_latex
from udom.readers.latex.registry import ENVIRONMENTS, PRIMITIVES
from udom.sources.archives import unpack_latex

_SOURCE_SUFFIXES = (".tex", ".sty", ".cls", ".bib", ".bbl", ".bst")
_COMMAND = r"\\(?!ud@)[a-zA-Z@]+"
_EXCERPT_PATTERNS = {
    "formula": (".tex", rb"(?s)(?<=\$)[^$]{12,300}(?=\$)|(?<=\\begin\{equation\}).{10,600}?(?=\\end\{equation)"),
    "environment": (".tex", rb"(?s)\\begin\{(?!document)([\w*]+)\}.{0,1500}?\\end\{\1\}"),
    "definition": (".tex", rb"\\(?:def|let|new|renew|Declare|set|usepackage|title|author|affil).{5,200}\n"),
    "item": (".tex .bbl", rb"(?s)\\bibitem.{20,1500}?(?=\\bibitem|\\end\{thebib)"),
    "biblatex": (".bbl", rb"(?s)\\entry\{.{20,3000}?\\endentry"),
    "entry": (".bib", rb"(?s)@\w+\s*\{.{20,1200}?\n(?=\s*@)"),
    "id": (".tex .bbl .bib", rb"(?:arXiv:|abs/|[a-z-]+/(?=\d{7})|10\.\d{4}/|https?://)[^\s{}]{7,80}"),
    "sentence": (".tex", rb"[A-Z][a-z]* [a-z][^.\\]{20,160}\."),
}
# For corpora that lack a kind of excerpt, and for syntax that papers rarely use.
_BUILTIN_EXCERPTS = {
    "formula": [
        rb"\begin{array}{c|*{2}{l}} a & \multicolumn{2}{c}{\text{if $b$}} \\[2pt] \hline c \end{array}",
        rb"\xymatrix{A \ar[r]^{f} \ar@{-->}[dr] & B \ar[d]_g \\ & C}",
        rb'\begin{tikzcd} A \arrow[r, "f", hook] & B \arrow{d}{g} \\ & C \end{tikzcd}',
    ],
    "environment": [
        rb"\begin{tabular}{l*{2}{c}} \multirow{2}{*}{a} & \multicolumn{2}{c}{b} \\ \cline{2-3} \end{tabular}"
    ],
    "definition": [rb"\NewDocumentCommand\moss{s O{1} m}{\IfBooleanTF{#1}{#2}{\SI{#3}{\metre}}}"],
    "item": [rb"\bibitem[Abel et~al.(2017)]{abel} A.~Abel and B.~Bell. \newblock Moss. {\em J. Walls}, 3:1--9, 2017."],
    "biblatex": [
        rb"\entry{abel}{article}{}\name{author}{1}{}{{{hash=1}{family={Abel},given={Ann},giveni={A\bibinitperiod}}}}"
        rb"\list{publisher}{1}{{Walls}}\field{title}{Moss}\field{year}{2017}\verb{doi}"
        b"\n\\verb 10.1000/1\n\\endverb\\endentry"
    ],
    "entry": [b'@string{j = "J. Walls"}\n@article{abel, author={Abel, Ann and others}, journal=j # " B", year=2017}\n'],
    "id": b"""2101.00001v2 https://arxiv.org/pdf/math.AG/0309136v1.pdf 704.001 1412,698 PMC1234567 pmid:12345678
        doi:10.1000/a(1)b pii:S0000-0000(20)00000-0 ieee:1234567 https://example.org/get?id=7""".split(),
    "sentence": [b'Moss grows on "northern walls" in the rain.'],
}


class SeedCorpus:
    def __init__(self, directory: Path) -> None:
        self.papers = [
            {name: data for name, data in paper.items() if name.endswith(_SOURCE_SUFFIXES)}
            for paper in _load_papers(directory)
        ]
        self._excerpts = {
            kind: [
                *filter(
                    None,
                    ([match[0] for match in re.finditer(pattern, text)] for text in self.get_file_contents(suffixes)),
                ),
                _BUILTIN_EXCERPTS[kind],
            ]
            for kind, (suffixes, pattern) in _EXCERPT_PATTERNS.items()
        }
        read_latex({"main.tex": rb"\section{The handlers are registered on first use}"})
        prelude = "".join(path.read_text() for path in _find_files_beside(read_latex, "prelude/*.tex"))
        self._macros = _encode_sorted(set(re.findall(_COMMAND, prelude)))
        by_handler: dict[object, set[str]] = {}
        for name, meaning in PRIMITIVES.items():
            handler = getattr(meaning, "handler", None)
            if not name.startswith("\\ud@"):  # internal to the prelude, and reached through its macros
                by_handler.setdefault(getattr(handler, "func", handler), set()).add(name)
        self._commands_by_handler = sorted(map(_encode_sorted, by_handler.values()))
        self.environments = _encode_sorted({*ENVIRONMENTS, *re.findall(r"environment\{([\w*]+)", prelude)})
        self._packages = [
            (
                _encode_sorted(set(re.findall(r"\w{2,}+(?!:)", names))),
                _encode_sorted({"\\relax", *re.findall(_COMMAND, code)}),
            )
            for names, code in re.findall(r"(?s)%%% ([^\n]*)(.*?)(?=%%% |\Z)", prelude)
        ]
        names = set(
            re.findall(
                "[a-zA-Z]+", "".join(path.read_text() for path in _find_files_beside(is_rewritable_command, "*.py"))
            )
        )
        self.symbols = _encode_sorted({f"\\{name}" for name in names if is_rewritable_command(name)})

    def choose_command(self, random: Random) -> bytes:
        """Return a random supported command. Each handler is equally likely, however many names it has."""
        return random.choice(self._macros if random.random() < 0.3 else random.choice(self._commands_by_handler))

    def choose_package(self, random: Random) -> tuple[bytes, list[bytes]]:
        """Return the name of a random supported class or package, and its commands."""
        names, commands = random.choice(self._packages)
        return random.choice(names), commands

    def get_file_contents(self, suffixes: str) -> list[bytes]:
        """Return the contents of the files whose suffix is in the space-separated `suffixes`."""
        return [data for paper in self.papers for name, data in paper.items() if name[-4:] in suffixes]

    def choose_excerpts(self, random: Random, kind: str, max_count: int = 1) -> list[bytes]:
        """Return 1 to `max_count` random excerpts of `kind` from one file. Each file is equally likely."""
        return random.choices(random.choice(self._excerpts[kind]), k=random.randint(1, max_count))

    def choose_lines(self, random: Random, suffixes: str, max_bytes: int) -> bytes:
        """Return consecutive whole lines, at most `max_bytes` long, from a random offset in a random file."""
        text = random.choice(self.get_file_contents(suffixes) or self.get_file_contents(".tex"))
        start = text.rfind(b"\n", 0, random.randint(0, len(text))) + 1
        return text[start : start + max_bytes].rpartition(b"\n")[0]


def _load_papers(directory: Path) -> list[dict[str, bytes]]:
    papers = []
    for path in sorted(directory.rglob("*")):
        if path.suffix in (".gz", ".tar", ".zip"):
            with suppress(UdomError):
                papers.append(unpack_latex(path.read_bytes())[0])
        elif path.suffix in _SOURCE_SUFFIXES:
            papers.append({path.name: path.read_bytes()})
    return papers


def _find_files_beside(function: Callable[..., object], pattern: str) -> list[Path]:
    """Return the files that match `pattern` in the directory of the module that defines `function`."""
    return sorted(Path(inspect.getfile(function)).parent.glob(pattern))


def _encode_sorted(words: set[str]) -> list[bytes]:
    return [word.encode() for word in sorted(words)]
