"""Repairs that apply to a whole sequence of atoms. Each reproduces TeX's recovery from the same error."""

import re

from udom.math.katex import is_renderable
from udom.math.syntax import UnrepairableFormulaError, join_latex, wrap_in_group

_SIZED_DELIMITER = re.compile(r"\\(left|right|middle) ?(?:\\[a-zA-Z]+|\\?[^a-zA-Z])")
_LIMIT_COMMANDS = (r"\limits", r"\nolimits")
# Starts the atom of a delimited infix fraction: a \genfrac without its last two arguments.
INFIX_FRACTION_PREFIX = "\0"


def repair_atoms(atoms: list[str]) -> list[str]:
    """Complete an infix fraction in `atoms`, separate double scripts, and balance sized delimiters."""
    return _balance_delimiters(_separate_double_scripts(_complete_infix_fraction(atoms)))


def _complete_infix_fraction(atoms: list[str]) -> list[str]:
    """Combine `atoms` into one fraction if they contain a delimited infix fraction command."""
    indexes = [index for index, atom in enumerate(atoms) if atom.startswith(INFIX_FRACTION_PREFIX)]
    if not indexes:
        return atoms
    if len(indexes) > 1:
        raise UnrepairableFormulaError
    [index] = indexes
    return [
        atoms[index][1:]
        + "".join(wrap_in_group(join_latex(repair_atoms(part)).strip()) for part in (atoms[:index], atoms[index + 1 :]))
    ]


def _separate_double_scripts(atoms: list[str]) -> list[str]:
    """Give a second superscript or subscript an empty base, and drop limit commands without an operator."""
    repaired: list[str] = []
    base = ""
    scripts = ""  # the script characters applied to the current base
    for atom in atoms:
        first_character = atom[:1]
        if atom in _LIMIT_COMMANDS:
            if not is_renderable(base + atom):
                continue
        elif first_character in ("^", "_", "'"):
            continues_primes = scripts.endswith("'") and first_character != "_"
            if continues_primes:
                while repaired[-1] == " ":
                    repaired.pop()
            elif ("_" in scripts) if first_character == "_" else scripts.strip("_"):
                repaired.append("{}")
                scripts = ""
            scripts = scripts.rstrip("'") + first_character if continues_primes else scripts + first_character
        elif atom != " ":
            base, scripts = atom, ""
        repaired.append(atom)
    return repaired


def _balance_delimiters(atoms: list[str]) -> list[str]:
    """Add an invisible delimiter for each unmatched left or right delimiter in `atoms`."""
    repaired = []
    unclosed_count = unopened_count = 0
    for atom in atoms:
        side = match[1] if (match := _SIZED_DELIMITER.fullmatch(atom)) else None
        if side == "left":
            unclosed_count += 1
        elif side == "right":
            unopened_count += not unclosed_count
            unclosed_count = max(0, unclosed_count - 1)
        repaired.append(atom.replace("middle", "big", 1) if side == "middle" and not unclosed_count else atom)
    return [r"\left."] * unopened_count + repaired + [r"\right."] * unclosed_count
