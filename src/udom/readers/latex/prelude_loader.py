"""Loading of the TeX definitions for classes and packages in `prelude/`.

A line that starts with `%%%` opens a section, and contains a pattern for the names that load it.
"""

import re
from functools import cache
from importlib.resources import files

from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.tex.lexer import tokenize
from udom.readers.latex.tex.tokens import Tokens

_SECTION_HEADER = re.compile(r"^%%% *(.+)\n", re.M)


@cache
def _read_sections() -> list[tuple[str, str]]:
    """Return the name pattern and the TeX source of each prelude section."""
    directory = files("udom.readers.latex").joinpath("prelude")
    file_parts = [
        _SECTION_HEADER.split(file.read_text("utf-8"))[1:] for file in sorted(directory.iterdir(), key=lambda f: f.name)
    ]
    return [pair for parts in file_parts for pair in zip(parts[::2], parts[1::2], strict=True)]


@cache
def _compile_section_pattern() -> re.Pattern[str]:
    """Compile a pattern with one group per section, which matches if the section applies to a name."""
    return re.compile("".join(rf"(?:(?=(?:{names.replace('(', '(?:')})\Z)())?" for names, _ in _read_sections()), re.I)


@cache
def _tokenize_section(section_index: int) -> Tokens:
    return tokenize(_read_sections()[section_index][1])


def find_prelude_sections(name: str) -> list[int]:
    """Return the indexes of the prelude sections that apply to `name`, such as "package:babel"."""
    match = _compile_section_pattern().match(name)
    return [index for index, group in enumerate(match.groups() if match else ()) if group is not None]


def load_prelude(tex: Interpreter, name: str, *, reload: bool = False) -> bool:
    """Execute the prelude sections for `name`, and return whether there are any.

    Each section is executed only once, unless `reload` is set.
    """
    sections = find_prelude_sections(name)
    for section in sections:
        if reload or section not in tex.state.loaded_preludes:
            tex.state.loaded_preludes.add(section)
            tex.load_definitions(_tokenize_section(section), "prelude")
    return bool(sections)
