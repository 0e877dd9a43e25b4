"""Repairs of LaTeXML errors that can be detected only after the whole page is parsed."""

import re

from udom.model import Component, Equation, Figure, Float, Table

_PANEL_REFERENCE = re.compile(r"(\D{0,20}?)(?:[A-Z]\.?)?[\d.]*\d(\(?[a-z]\)?)")
_PLAIN_NUMBER = re.compile(r"[A-Z\d][\d.]*")


def repair_reference_numbers(components: list[Component], unnumbered_row_keys: set[str]) -> None:
    """Correct the text of cross-references to match the number of the target figure or equation.

    LaTeXML can count a subfigure under the previous figure, and resolves a label on an unnumbered row to the section
    number.
    """
    numbered = {key: c for c in components if c.number and isinstance(c, Equation | Figure) for key in c.keys}
    for part in (part for component in components for part in component.get_text_parts()):
        for span in [span for span in part.spans if span.type == "ref" and span.targets[0] in numbered]:
            target, link_text = numbered[span.targets[0]], part.text[span.start : span.end]
            if (
                isinstance(target, Figure)
                and (panel := _PANEL_REFERENCE.fullmatch(link_text))
                and link_text != target.number
            ):
                number = (target.number or "").removesuffix(panel[2])
                part.replace_range(span.start, span.end, f"{panel[1]}{number}{panel[2]}")
            elif span.targets[0] in unnumbered_row_keys and _PLAIN_NUMBER.fullmatch(link_text):
                part.replace_range(span.start, span.end, target.number or link_text)


def merge_detached_captions(components: list[Component]) -> list[Component]:
    """Return `components` with each caption-only float merged with the adjacent unlabeled float.

    LaTeXML outputs a caption outside a float environment as a separate float.
    """
    merged: list[Component] = []
    for component in components:
        _promote_single_subfigure(component)
        if merged and _try_merge_content(component, merged[-1]):
            merged[-1] = component
        elif not (merged and _try_merge_content(merged[-1], component)):
            merged.append(component)
    return merged


def _promote_single_subfigure(figure: Component) -> None:
    """Move the label and caption of the only subfigure to `figure`, if `figure` has neither.

    After an unclosed float, LaTeXML labels every caption as a subfigure's.
    """
    if isinstance(figure, Figure) and not (figure.label or figure.caption.text) and len(figure.subfigures) == 1:
        if (panel := figure.subfigures[0]).label:
            figure.label, figure.caption, figure.subfigures = panel.label, panel.caption, []


def _try_merge_content(captioned: Component, unlabeled: Component) -> bool:
    """Move the content of `unlabeled` into the empty float `captioned`; return whether it was moved."""
    if not isinstance(captioned, Float) or not captioned.label or unlabeled.label:
        return False
    if isinstance(captioned, Table) and isinstance(unlabeled, Table) and not captioned.grids:
        captioned.grids, captioned.notes = unlabeled.grids, captioned.notes + unlabeled.notes
    elif isinstance(captioned, Figure) and isinstance(unlabeled, Figure) and not captioned.images:
        captioned.images, captioned.subfigures = unlabeled.images, captioned.subfigures + unlabeled.subfigures
    else:
        return False
    captioned.keys += unlabeled.keys
    captioned.confidence = min(captioned.confidence, unlabeled.confidence)
    return True
