"""Assembly of the blocks inside a float into figures, tables, algorithms and listings."""

import re
from itertools import pairwise, takewhile

from udom.model import Algorithm, Code, Figure, Footnote, List, Paragraph, RichText, Step, Subfigure, Table
from udom.readers.latex import encoded
from udom.readers.latex.blocks import Block, Caption, Graphic, IndentChange, ItemStart, Subfloat, is_floating

_SUBFLOAT_LABEL = re.compile(r"\(?([a-z])\)\s*")
_Float = Figure | Table | Algorithm | Code


def assemble_floats(blocks: list[Block], kind: str, keys: list[str]) -> list[Block]:
    """Combine `blocks` into one float per caption, and add `keys` to the first.

    Captions are assumed to be either all before their content or all after it.
    """
    complete_floats = [block for block in blocks if is_floating(block)]
    parts = _group_subfloats([block for block in blocks if not is_floating(block)])
    caption_indexes = [index for index, block in enumerate(parts) if isinstance(block, Caption)]
    if not caption_indexes:
        assembled = _build_float(Caption(kind, None, None, ""), parts) if parts else []
    else:
        captions_first = not any(
            isinstance(block, Graphic | Subfloat | Table | Code | Algorithm) for block in parts[: caption_indexes[0]]
        )
        boundaries = [
            0,
            *(caption_indexes[1:] if captions_first else (index + 1 for index in caption_indexes[:-1])),
            len(parts),
        ]
        assembled = []
        for start, stop in pairwise(boundaries):
            caption = next(block for block in parts[start:stop] if isinstance(block, Caption))
            assembled += _build_float(caption, [block for block in parts[start:stop] if block is not caption])
    leading = list(takewhile(lambda block: is_floating(block) and not isinstance(block, Footnote), blocks))
    result = [*leading, *assembled, *complete_floats[len(leading) :]]
    for block in [block for block in result if is_floating(block)][:1] or result[:1]:
        block.keys += keys
    return result


def _group_subfloats(parts: list[Block]) -> list[Block]:
    """Group each subcaption with the graphics or tables before it into a subfloat.

    A line such as "(a) Spring" after a graphic counts as a subcaption.
    """
    result: list[Block] = []
    for block in parts:
        start = len(result)
        while start and isinstance(result[start - 1], Graphic | Table):
            start -= 1
        if isinstance(block, Paragraph) and start == len(result) - 1 and isinstance(result[start], Graphic):
            if (match := _SUBFLOAT_LABEL.match(encoded.strip_markup(block.text))) and "(b)" not in block.text[
                match.end() :
            ]:
                text = encoded.remove_prefix(block.text, match.end())
                block = Caption("figure", match[1], f"({match[1]})", text, is_subcaption=True, keys=block.keys)
        if isinstance(block, Caption) and block.is_subcaption:
            result[start:] = [Subfloat(block, result[start:])]
        else:
            result.append(block)
    return result


def _flatten_subfloats(content: list[Block]) -> list[Block]:
    return [
        inner
        for block in content
        for inner in (_flatten_subfloats(block.content) if isinstance(block, Subfloat) else [block])
    ]


def _collect_subfloat_keys(content: list[Block]) -> list[str]:
    subfloats = [block for block in content if isinstance(block, Subfloat)]
    return [
        key
        for subfloat in subfloats
        for key in (*(subfloat.caption.keys if subfloat.caption else ()), *_collect_subfloat_keys(subfloat.content))
    ]


def _collect_image_names(content: list[Block]) -> list[str]:
    return list(
        dict.fromkeys(
            name for block in _flatten_subfloats(content) if isinstance(block, Graphic) for name in block.images
        )
    )


def _build_float(caption: Caption, content: list[Block]) -> list[Block]:
    """Return the float for `caption` and `content`, followed by the blocks that it cannot contain."""
    flattened = _flatten_subfloats(content)
    is_code = caption.kind not in ("figure", "table") and any(isinstance(block, Code) for block in flattened)
    build = (
        _build_code_listing
        if is_code
        else _build_table
        if caption.kind == "table"
        else _build_algorithm
        if caption.kind == "algorithm"
        else _build_figure
    )
    component, remaining = build(content)
    component.number, component.label, component.caption = caption.number, caption.label, RichText(text=caption.text)
    remaining_ids = set(map(id, remaining))
    caption.keys += [
        *component.keys,
        *_collect_subfloat_keys(content),
        *(key for block in flattened if id(block) not in remaining_ids for key in block.keys),
    ]
    component.keys = caption.keys  # the same list, since a later \label may append to it
    if (
        not is_floating(component)
        and not any(part.text for part in component.get_text_parts())
        and not getattr(component, "images", None)
        and not is_code
    ):
        return remaining
    return [component, *remaining]


def _build_figure(content: list[Block]) -> tuple[_Float, list[Block]]:
    figure = Figure(source="latex", images=_collect_image_names(content))
    for subfloat in content:
        if isinstance(subfloat, Subfloat) and subfloat.caption:
            text = RichText(text=subfloat.caption.text)
            figure.subfigures.append(
                Subfigure(label=subfloat.caption.label, caption=text, images=_collect_image_names(subfloat.content))
            )
    flattened = _flatten_subfloats(content)
    has_graphic = any(isinstance(block, Graphic) for block in flattened)
    return figure, [
        block for block in flattened if not isinstance(block, Graphic) and not (has_graphic and _is_figure_text(block))
    ]


def _is_figure_text(block: Block) -> bool:
    """Return whether `block` has only isolated letters or symbols, such as labels around an image."""
    return isinstance(block, Paragraph) and not re.search(r"[^\W\d]{3}", encoded.strip_markup(block.text))


def _build_table(content: list[Block]) -> tuple[_Float, list[Block]]:
    table = Table(source="latex")
    remaining: list[Block] = []
    for block in content:
        for inner in _flatten_subfloats([block]):
            if isinstance(inner, Table):
                table.grids += inner.grids
                table.notes += inner.notes
            elif isinstance(inner, Paragraph):
                table.notes.append(RichText(text=inner.text))
            elif isinstance(inner, List) and table.grids:
                table.notes += [RichText(text=f"{item.marker or ''} {item.text}".lstrip("• ")) for item in inner.items]
            elif not isinstance(inner, Graphic):
                remaining.append(inner)
        if isinstance(block, Subfloat) and block.caption:
            subcaption = RichText(text=f"{block.caption.label or ''} {block.caption.text}")
            grids = [grid for inner in _flatten_subfloats([block]) if isinstance(inner, Table) for grid in inner.grids]
            if grids:
                grids[0].caption = subcaption
            else:
                table.notes.append(subcaption)
    if images := _collect_image_names(content):
        remaining.append(Figure(source="latex", images=images))
    return table, remaining


def _build_algorithm(content: list[Block]) -> tuple[_Float, list[Block]]:
    steps, remaining = extract_algorithm_steps(_flatten_subfloats(content))
    return Algorithm(source="latex", steps=steps), remaining


def _build_code_listing(content: list[Block]) -> tuple[_Float, list[Block]]:
    flattened = _flatten_subfloats(content)
    code = next(block for block in flattened if isinstance(block, Code))
    return Code(source="latex", code=code.code, language=code.language), [
        other for other in flattened if other is not code
    ]


def assemble_standalone_floats(blocks: list[Block]) -> list[Block]:
    r"""Assemble the graphics outside any float, and each `\captionof` with its adjacent blocks."""
    result: list[Block] = []
    run: list[Block] = []
    for block in [*blocks, None]:
        if isinstance(block, Graphic | Subfloat | Caption) or (
            isinstance(block, Table | Code | Algorithm) and not is_floating(block)
        ):
            run.append(block)
            continue
        if any(isinstance(part, Caption | Subfloat) for part in run):
            result += assemble_floats(run, "figure", [])
        else:
            result += [
                Figure(source="latex", images=part.images, keys=part.keys) if isinstance(part, Graphic) else part
                for part in run
                if not isinstance(part, Graphic) or part.images
            ]
        run = []
        result += [] if block is None else [block]
    return result


def extract_algorithm_steps(blocks: list[Block]) -> tuple[list[Step], list[Block]]:
    """Convert `blocks` to algorithm steps. Return the steps and the blocks that are not steps."""
    steps: list[Step] = []
    remaining: list[Block] = []
    depth, number = 0, None
    for block in blocks:
        if isinstance(block, IndentChange):
            depth = max(0, depth + block.delta)
        elif isinstance(block, ItemStart):
            number = block.marker
        elif isinstance(block, Paragraph):
            for line in filter(encoded.strip_markup, block.text.split("\n")):
                steps.append(Step(text=line, number=number, depth=depth))
                number = None
        elif isinstance(block, List):
            steps += [Step(text=f"{item.marker or ''} {item.text}", depth=depth + item.depth) for item in block.items]
        elif isinstance(block, Algorithm):
            steps += block.steps
        else:
            remaining.append(block)
    return steps, remaining
