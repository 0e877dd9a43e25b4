"""Footnotes."""

import re

from udom.model import Footnote
from udom.readers.latex import encoded
from udom.readers.latex.commands import counters
from udom.readers.latex.encoded import FootnoteMarker
from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.registry import register_command, register_commands
from udom.readers.latex.tex.tokens import wrap_in_braces

# REVTeX has BibTeX put footnotes among the references, under keys of this form.
_BIBLIOGRAPHY_FOOTNOTE = re.compile(r"\\bibitem\s*\[[^\]]*\]\s*\{(Note\d+)\}")


def use_lettered_footnotes(tex: Interpreter) -> None:
    """Mark footnotes a, b, c until the group ends, without changing the main footnote counter."""
    tex.set_local("note_counter", "mpfootnote")
    counters.set_value(tex, "mpfootnote", 0)
    tex.state.footnote_keys = {number: key for number, key in tex.state.footnote_keys.items() if not number.isalpha()}


def _read_footnote_number(tex: Interpreter, *, should_step: bool) -> str:
    """Return the formatted footnote number: the optional argument if present, or else the counter's value."""
    explicit_number, counter = tex.read_optional(), tex.note_counter
    if explicit_number is None:
        return (
            counters.step_label_counter(tex, counter, "footnote")
            if should_step
            else tex.render_command(f"\\the{counter}")
        )
    saved_value = counters.get_value(tex, counter)
    counters.set_value(tex, counter, tex.evaluate_quantity(explicit_number))
    number = tex.render_command(f"\\the{counter}")
    counters.set_value(tex, counter, saved_value)
    return number


def _read_footnote_text(tex: Interpreter, key: str, number: str) -> bool:
    """Read a footnote's text, defer it to the end of the paragraph, and return whether it is non-empty."""
    tokens = tex.read_argument()
    outer_keys, tex.output.pending_keys = tex.output.pending_keys, []
    index = len(tex.output.deferred_blocks)
    text = tex.flatten_blocks(tex.render_blocks(tokens, style=0, alignment=None, on_item=None, count_lines=None))
    keys, tex.output.pending_keys = [key, *tex.output.pending_keys], outer_keys
    if has_text := bool(encoded.strip_markup(text)):
        tex.output.deferred_blocks.insert(index, Footnote(source="latex", text=text, number=number or None, keys=keys))
    return has_text


def _is_bibliography_footnote(tex: Interpreter, key: str) -> bool:
    return tex.state.document_class.startswith("revtex") and key in tex.state.source_tree.find_all_matches(
        _BIBLIOGRAPHY_FOOTNOTE
    )


@register_commands("footnote footnotemark footnotetext", "anywhere", structural=True)
def _emit_footnote(tex: Interpreter, name: str) -> None:
    state = tex.state
    if state.in_front_matter:
        tex.read_optional()
        tex.push_tokens([] if name == "footnotemark" else ["\\ud@titlenote"])
        return
    frame = tex.begin_group()
    number = _read_footnote_number(tex, should_step=name != "footnotetext")
    if name == "footnote" and _is_bibliography_footnote(tex, bib_key := f"Note{number}"):
        state.bibliography_footnotes[bib_key] = tex.render_tokens(tex.read_argument())
        tex.end_group(frame)
        tex.push_tokens(["\\unskip", "~", "\\cite", *wrap_in_braces([bib_key])])
        return
    key = state.generate_key() if name == "footnote" else state.footnote_keys.get(number) or state.generate_key()
    state.footnote_keys[number] = key
    has_text = name == "footnotemark" or _read_footnote_text(tex, key, number)
    tex.end_group(frame)
    if has_text and name != "footnotetext":
        tex.output.text_parts.append(tex.register_placeholder(FootnoteMarker(key)))


@register_command("ud@markednote", "anywhere")
def _emit_plain_tex_footnote(tex: Interpreter) -> None:
    """Output a plain TeX footnote, whose marker is its first argument."""
    marker, key = encoded.strip_markup(tex.render_tokens(tex.read_argument())), tex.state.generate_key()
    if _read_footnote_text(tex, key, marker):
        tex.output.text_parts.append(tex.register_placeholder(FootnoteMarker(key)))
