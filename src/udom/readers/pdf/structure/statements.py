"""Detection of theorems and proofs, and of the blocks that continue them."""

import re

from udom.readers.pdf.layout.blocks import Block, mark_label_runs
from udom.readers.pdf.layout.lines import Line, compute_font_style_ratio
from udom.text.theorem_labels import THEOREM_NAMES

_THEOREM_NAME_PATTERN = "|".join([*THEOREM_NAMES, "Note"])
STATEMENT_LABEL = re.compile(
    rf"(?P<label>(?:\(?(?P<leading>\d+(?:\.\d+)+)[.)]? (?=\w+[.:]))?(?i:(?:main )?(?:{_THEOREM_NAME_PATTERN}))"
    r"(?: (?P<number>(?:[A-Z]\.?)?\d+(?:\.\d+)*[a-z′']?|[A-Z](?![a-z]))|(?=[.:]| \()))[.:]?"
    r"|(?P<proof>(?:(?:Sketch|Outline|End) of (?:the )?)?(?:Proof|PROOF|proof))\b[.:]?"
)
_QED_SYMBOLS = frozenset("□∎■◻▪♦⋄◊♢")


def mark_theorems_and_proofs(blocks: list[Block]) -> None:
    """Classify the theorems and proofs in `blocks`, and set `parent` on the blocks that continue them."""
    for block in blocks:
        if (
            block.kind == "paragraph"
            and (label_match := STATEMENT_LABEL.match(block.lines[0].text))
            and _is_emphasized_label(block, label_match)
        ):
            is_titled = (
                label_match["proof"]
                and label_match[0] == label_match["proof"]
                and block.lines[0].text[label_match.end() :].startswith((" of", " (", " sk"))
            )
            block.kind = "proof" if label_match["proof"] else "theorem"
            block.label, block.number = label_match["label"], label_match["number"] or label_match["leading"]
            if not is_titled:
                mark_label_runs(block.lines[0], label_match.end())
    for index, block in enumerate(blocks):
        if block.kind in ("theorem", "proof"):
            for child in _find_continuation_blocks(blocks, index):
                child.parent = block
        elif block.kind == "paragraph" and block.lines[-1].runs[-1].text in _QED_SYMBOLS:
            _detect_qed_symbol(block)


def _is_emphasized_label(block: Block, label_match: re.Match[str]) -> bool:
    """Return whether the label that starts `block` is typeset like a theorem or proof label, not like prose."""
    line = block.lines[0]
    font = line.runs[bool(label_match["leading"])].font
    if line.text[0].islower():
        return False
    if font.bold or font.small_caps or line.runs[0].text.isupper():
        return True
    return font.italic and (
        bool(label_match["proof"])
        or label_match[0].endswith((".", ":"))
        or line.text[label_match.end() :].startswith(" (")
    )


def _find_continuation_blocks(blocks: list[Block], start: int) -> list[Block]:
    """Return the blocks after `blocks[start]` that belong to the same theorem or proof."""
    statement = blocks[start]
    end = start + 1
    while end < len(blocks) and blocks[end].kind in ("paragraph", "display", "item", "code"):
        end += 1
    for index in range(start, end):
        if _detect_qed_symbol(blocks[index]):
            return blocks[start + 1 : index + 1]
    is_italic = (
        statement.kind == "theorem"
        and compute_font_style_ratio([run for run in statement.runs if run.role != "marker"], "italic") > 0.5
    )
    for index in range(start + 1, end):
        block = blocks[index]
        if block.kind == "paragraph":
            is_continuation = (
                compute_font_style_ratio(block.runs, "italic") > 0.5
                if is_italic
                else _is_continuation_after_display(blocks[index - 1], block.lines[0])
            )
            if not is_continuation:
                return blocks[start + 1 : index]
    return blocks[start + 1 : end]


def _is_continuation_after_display(previous_block: Block, line: Line) -> bool:
    """Return whether `previous_block` is a display formula and `line` continues its paragraph."""
    return (
        previous_block.kind == "display"
        and line.indent < 2
        and (line.text[0].islower() or line.top - previous_block.lines[-1].bottom < 1.3 * line.size)
    )


def _detect_qed_symbol(block: Block) -> bool:
    """Return whether `block` ends with an end-of-proof symbol, and give such a run the role "marker".

    The symbol is a glyph, or a box that is drawn with rules at the right margin.
    """
    line = block.lines[-1]
    last_run = line.runs[-1]
    if last_run.text in _QED_SYMBOLS or last_run.text in ("Q.E.D.", "QED"):
        if line.right_indent < line.size or len(line.runs) == 1 or line.runs[-2].text.endswith("."):
            last_run.role = "marker"
            return True
    return any(
        0 < line.column_right + 3 - rect.x1 < 1.3 * line.size
        and 0.4 * line.size < rect.bottom - rect.top < line.size
        and line.top - 3 < rect.top < line.bottom + 2 * line.size
        and (rect.top > line.bottom or rect.x0 > line.x1)
        for rect in (*line.page.vertical_rules[:200], *line.page.shapes[:50])
    )
