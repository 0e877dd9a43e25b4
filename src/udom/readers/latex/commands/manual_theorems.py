"""Theorems and proofs that a paper formats manually, with a bold or italic label."""

import re

from udom.model import Heading, Paragraph, Proof, RichText, Theorem
from udom.readers.latex import encoded
from udom.readers.latex.blocks import Block, OutputBuffer, is_floating
from udom.readers.latex.interpreter import Interpreter
from udom.text.theorem_labels import NUMBER_FIRST_LABEL, THEOREM_NAMES

_STATEMENT_LABEL = re.compile(
    rf"(?P<proof>(?:Sketch of (?:the )?)?Proof\b[^.:]*(?:\.\d+)*)[.:]?"
    rf"|(?P<name>(?:Main )?(?:{'|'.join(THEOREM_NAMES)}))"
    r"(?: +(?P<number>[\dA-Z][\w.]*?))?[.:]? *(?:\((?P<title>.*)\))?[.:]?",
    re.I,
)
_QED_TEXT = re.compile(r"(?:\x04.)?(?:[□■∎]|Q\.?E\.?D\.?)[\s\x05\x06]*$")


def attach_statement_body(tex: Interpreter, statement: Theorem | Proof, blocks: list[Block]) -> list[Block]:
    """Move the first paragraph of `blocks` into `statement`, and make it the parent of the other blocks."""
    key = tex.state.generate_key()
    statement.keys.append(key)
    if blocks and isinstance(blocks[0], Paragraph):
        # Some papers print the colon of the label as the first character of the body.
        statement.text = encoded.remove_prefix(blocks[0].text, encoded.strip_markup(blocks[0].text).startswith(":"))
        statement.keys += blocks[0].keys
        blocks = blocks[1:]
    for block in blocks:
        if block.parent is None and not is_floating(block) and not isinstance(block, Heading):
            block.parent = key
    return _remove_qed_symbol(tex, [statement, *blocks])


def _remove_qed_symbol(tex: Interpreter, blocks: list[Block]) -> list[Block]:
    last = next(block for block in reversed(blocks) if not is_floating(block))
    if isinstance(last, Paragraph | Proof | Theorem):
        text = last.text
        if match := re.search("(?:\x04.)?\x02([0-9]+)\x03[\\s\x05\x06]*$", text):
            formula = tex.state.inlines[int(match[1])]
            if isinstance(formula, encoded.Formula) and _QED_FORMULA.fullmatch(formula.latex):
                text = text[: match.start()]
        last.text = _QED_TEXT.sub("", text)
        if isinstance(last, Paragraph) and not encoded.strip_markup(last.text):
            return [block for block in blocks if block is not last]
    return blocks


_QED_FORMULA = re.compile(r"(?:\\q?quad|[{} ~])*\\(?:Box|square|blacksquare|diamond|[dD]iamondsuit|triangle|qed)[{} ]*")


def _match_number_first_label(text: str) -> re.Match[str] | None:
    """Match a label such as "(1.1) Theorem:" at the start of `text`. Its two parts may have different styles."""
    return NUMBER_FIRST_LABEL.match(encoded.strip_markup(text)) if encoded.split_styled_prefix(text)[0] else None


def extract_statement(block: Block) -> Theorem | Proof | None:
    """Return the theorem or proof whose label starts the paragraph `block`, or None.

    The label is removed from `block`.
    """
    if not isinstance(block, Paragraph):
        return None
    if match := _match_number_first_label(block.text):
        block.text = encoded.remove_prefix(block.text, len(match[0]))
        title = RichText(text=match["title"]) if match["title"] else None
        return Theorem(source="latex", number=match["number"], label=" ".join(match["label"].split()), title=title)
    prefix, rest = encoded.split_styled_prefix(block.text)
    if not (label_match := _STATEMENT_LABEL.fullmatch(" ".join(prefix.split()))):
        return None
    block.text = encoded.remove_prefix(rest, encoded.strip_markup(rest)[:1] in (".", ":"))
    if label_match["proof"]:
        title = RichText(text=label_match["proof"]) if label_match["proof"].strip().lower() != "proof" else None
        return Proof(source="latex", title=title)
    label = " ".join(filter(None, (label_match["name"], label_match["number"])))
    title = RichText(text=label_match["title"]) if label_match["title"] else None
    return Theorem(source="latex", number=label_match["number"], label=label, title=title)


def infer_statement_environment(tex: Interpreter, buffer: OutputBuffer, start_index: int) -> None:
    """Convert the output of a user-defined environment to a theorem or proof if it starts with such a label.

    The environment's blocks are those of `buffer` from `start_index` on.
    """
    if buffer is not tex.output:
        return
    if len(buffer.blocks) == start_index:
        text = "".join(buffer.text_parts)
        if _match_number_first_label(text) or _STATEMENT_LABEL.fullmatch(
            " ".join(encoded.split_styled_prefix(text)[0].split())
        ):
            tex.flush_text()
    if len(buffer.blocks) > start_index and (statement := extract_statement(buffer.blocks[start_index])):
        tex.flush_text()
        buffer.blocks[start_index:] = attach_statement_body(tex, statement, buffer.blocks[start_index:])
