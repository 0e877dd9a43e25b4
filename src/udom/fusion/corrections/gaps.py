"""Gap filling: adds the PDF text that the document lacks, and reports the text that cannot be added."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from udom.fusion.alignment.aligner import SeedIndex
from udom.fusion.alignment.boxes import compute_column_boxes, compute_line_boxes
from udom.fusion.alignment.normalization import NormalizedComponent, normalize_text, normalize_words
from udom.fusion.alignment.pdf_text_index import are_on_same_line
from udom.fusion.corrections.boilerplate import has_publisher_xml, is_boilerplate
from udom.fusion.corrections.context import CorrectionContext
from udom.fusion.corrections.text_edits import insert_pdf_words
from udom.fusion.merge.metadata import normalize_front_matter
from udom.fusion.source_candidate import quote_excerpt
from udom.model import Component, Figure, List, Metadata, Paragraph, Position, Subfigure

# Fewer words are as likely to be part of an image or a formula as a missing sentence.
_MIN_SENTENCE_WORDS = 6
_MIN_PROSE_RATIO = 0.6
# Tables of contents, repeated table headers and restated theorems duplicate text that the document has.
_MIN_DUPLICATE_RATIO = 0.7
_MAX_MISSING_BLOCK_COVERAGE = 0.3
_INSERTION_TOLERANCE = 3  # characters that matched on the wrong side by chance
_PLAIN_TEXT_CONFIDENCE = 0.7  # the text has lost its formulas and styles
_MIN_GAP_WORDS = 2 * _MIN_SENTENCE_WORDS  # above this, the headings and equations of a missing run are added too
_MAX_SHORT_BLOCK_WORDS = 12  # a block this short may occur twice legitimately
_MIN_DUPLICATE_WORDS = 3  # fewer words occur elsewhere by chance
_MIN_ANCHOR_RATIO = 0.1  # of a block's words, for an entry to count as part of the block
_MIN_FRONT_WORD_LENGTH = 3  # shorter words are initials and affiliation markers
_PROSE_WORD = re.compile(r"\W*[^\W\d]{2,}(?:\W+\w+)*\W*")
_EDITABLE_TYPES = ("abstract", "paragraph", "theorem", "proof", "list", "footnote", "reference", "figure")


class GapFillResult(NamedTuple):
    """The components in document order, and the fraction of the PDF's body text that they contain."""

    components: list[Component]
    coverage: float


def fill_gaps(context: CorrectionContext, metadata: Metadata) -> GapFillResult:
    """Add the PDF text that neither the entries nor `metadata` contain, and report the text that cannot be added."""
    return _GapFiller(context, metadata).fill_all()


class _GapFiller:
    """The state of one `fill_gaps` call."""

    def __init__(self, context: CorrectionContext, metadata: Metadata) -> None:
        self.entries = entries = context.entries
        self.alignment, self.pdf_index, self.diagnostics = (
            context.alignment,
            context.alignment.pdf_index,
            context.diagnostics,
        )
        self.front_text = normalize_front_matter(metadata)
        self.document_index = SeedIndex(self.front_text + "".join(entry.normalized_text for entry in entries))
        self.numbered_keys = {(e.component.type, e.component.number) for e in entries if e.component.number}
        self.entry_indexes = {entry: index for index, entry in enumerate(entries)}
        self.additions: dict[NormalizedComponent | None, list[Component]] = {}
        self.insertions: list[tuple[NormalizedComponent, int, Sequence[int]]] = []
        self.subfigure_updates: list[tuple[Figure, list[Subfigure]]] = []
        self.lost_words: list[int] = []

    def fill_all(self) -> GapFillResult:
        """Return all components in order, including those that only the PDF has, and the PDF coverage."""
        blocks = [b for b in self.pdf_index.blocks if self.pdf_index.words[b.start].role not in ("artwork", "front")]
        blocks.sort(key=lambda block: self.pdf_index.words[block.start].component_index)
        if has_publisher_xml(self.entries):
            blocks = [block for block in blocks if not self._is_boilerplate_block(block)]
        else:
            self._add_front_matter()
        anchor: NormalizedComponent | None = None
        for is_missing, run in groupby(blocks, key=self._is_missing_component):
            if is_missing:
                self._add_missing_components(list(run), anchor)
                continue
            for block in run:
                anchor = self._fill_gaps_in_block(block, anchor)
        for entry, offset, words in sorted(self.insertions, key=lambda insertion: -insertion[1]):
            insert_pdf_words(entry, offset, self.pdf_index, words)
        for figure, subfigures in self.subfigure_updates:  # last, since they shift the caption's offsets
            figure.subfigures = subfigures
        components = self.additions.get(None, [])
        for entry in self.entries:
            components += [entry.component, *self.additions.get(entry, [])]
        return GapFillResult(components, self._measure_coverage())

    def _measure_coverage(self) -> float:
        """Return the fraction of the PDF's body text that the document has, and report lost words by page."""
        pdf_index = self.pdf_index
        labels = (text for entry in self.entries for text in _iter_labels(entry.component))
        label_words = set(normalize_words(" ".join(labels).split()))
        self.lost_words = [word for word in self.lost_words if pdf_index.normalized_words[word] not in label_words]
        for _, words in groupby(
            sorted(self.lost_words, key=lambda w: pdf_index.words[w].page), lambda w: pdf_index.words[w].page
        ):
            if len(page_words := list(words)) >= _MIN_SENTENCE_WORDS:
                message = (
                    f"{len(page_words)} printed words are not in the document: "
                    f"{quote_excerpt(pdf_index.join_words(page_words))}"
                )
                boxes = compute_line_boxes([pdf_index.words[word] for word in page_words])
                self.diagnostics.add_diagnostic("text_lost", message, "pdf", severity="warning", boxes=boxes)
        pdf_length = sum(
            len(pdf_index.normalized_words[word]) for word in range(len(pdf_index.words)) if self._is_body_word(word)
        )
        return 1 - sum(len(pdf_index.normalized_words[word]) for word in self.lost_words) / max(1, pdf_length)

    def _is_body_word(self, word: int) -> bool:
        """Return whether the PDF word counts toward coverage: it is body text on a reliable page."""
        pdf_word = self.pdf_index.words[word]
        return pdf_word.role == "text" and pdf_word.page not in self.pdf_index.unreliable_pages

    def _is_missing_component(self, block: range) -> bool:
        """Return whether `block` is a PDF component of which the document contains little or nothing."""
        if self.pdf_index.get_word_component(block.start) is None:
            return False
        start, end = self.pdf_index.word_starts[block.start], self.pdf_index.word_starts[block.stop]
        return self.alignment.covered.count(1, start, end) <= _MAX_MISSING_BLOCK_COVERAGE * (end - start)

    def _is_boilerplate_block(self, block: range) -> bool:
        pdf_component = self.pdf_index.get_word_component(block.start)
        return pdf_component is not None and self._is_missing_component(block) and is_boilerplate(pdf_component)

    def _is_duplicate_text(self, words: Sequence[int]) -> bool:
        """Return whether the text of `words` already occurs somewhere in the document."""
        text_without_numbers = "".join(
            normalized for word in words if not (normalized := self.pdf_index.normalized_words[word]).isdigit()
        )
        full_text = "".join(self.pdf_index.normalized_words[word] for word in words)
        variants = (
            (full_text, text_without_numbers) if 2 * len(text_without_numbers) > len(full_text) else (full_text,)
        )  # a TOC adds page numbers
        return any(self.document_index.measure_containment(variant) >= _MIN_DUPLICATE_RATIO for variant in variants)

    def _is_prose(self, words: Sequence[int]) -> bool:
        """Return whether `words` contains enough ordinary words to be a sentence."""
        prose_count = sum(
            self._is_body_word(word) and bool(_PROSE_WORD.fullmatch(self.pdf_index.words[word].text)) for word in words
        )
        return prose_count >= max(_MIN_SENTENCE_WORDS, _MIN_PROSE_RATIO * sum(map(self._is_body_word, words)))

    def _add_missing_components(self, blocks: Sequence[range], anchor: NormalizedComponent | None) -> None:
        """Add the PDF components of `blocks`, which no other source has, after `anchor`."""
        duplicate_flags = [self._is_duplicate_text(block) for block in blocks]
        pdf_components = [
            component for block in blocks if (component := self.pdf_index.get_word_component(block.start))
        ]
        add_flags = [
            self._should_add_component(component, block, is_duplicate)
            for component, block, is_duplicate in zip(pdf_components, blocks, duplicate_flags, strict=True)
        ]
        new_word_count = sum(len(block) for block, should_add in zip(blocks, add_flags, strict=True) if should_add)
        is_large_gap = new_word_count > _MIN_GAP_WORDS and 2 * new_word_count > sum(map(len, blocks))
        added: list[Component] = []
        for component, block, should_add, is_duplicate in zip(
            pdf_components, blocks, add_flags, duplicate_flags, strict=True
        ):
            is_number_used = (component.type, component.number) in self.numbered_keys and component.type not in (
                "theorem",
                "footnote",
            )
            if should_add or (
                is_large_gap
                and not is_number_used
                and self.pdf_index.are_words_reliable(block)
                and not (is_duplicate and len(block) > _MAX_SHORT_BLOCK_WORDS)
            ):
                if not added or added[-1] is not component:
                    added.append(component)
            elif not is_duplicate:
                self.lost_words += [
                    word for word in block if self._is_body_word(word) and not self.alignment.is_word_covered(word)
                ]
        if added:
            if all(map(_is_title_footnote, added)):
                anchor = None
            self.additions.setdefault(anchor, []).extend(added)
            self.diagnostics.add_diagnostic(
                "gap_filled",
                f"components only in the PDF: {len(added)}, starting at {quote_excerpt(added[0])}",
                "pdf",
                added[0],
            )

    def _should_add_component(self, component: Component, block: range, is_duplicate: bool) -> bool:
        if not self.pdf_index.are_words_reliable(block):
            return False
        if component.type in ("equation", "table", "figure", "algorithm") and component.number:
            return (component.type, component.number) not in self.numbered_keys and not (
                is_duplicate and component.type != "figure"
            )
        return not is_duplicate and component.type != "equation" and self._is_prose(block)

    def _fill_gaps_in_block(self, block: range, anchor: NormalizedComponent | None) -> NormalizedComponent | None:
        """Add the sentences of `block` that are missing from its entry. Return the entry in which it ends."""
        word_entries, pdf_component = self.alignment.word_entries, self.pdf_index.get_word_component(block.start)
        for run in self._iter_uncovered_runs(block):
            word_entry = word_entries[run[0]] or (
                word_entries[run[0] - 1] if run[0] > block.start else word_entries[run[-1] + 1]
            )
            # Where a reader met an unknown command, even a single missing word is that command's output.
            is_low_confidence = (
                word_entry is not None and word_entry.component.confidence < 1 and word_entry.component.source != "pdf"
            )
            is_low_confidence = (
                is_low_confidence
                and all(word_entries[word] is word_entry for word in run)
                and any(map(self._is_body_word, run))
            )
            if not is_low_confidence and len(run) >= _MIN_DUPLICATE_WORDS and self._is_duplicate_text(run):
                continue
            if not (
                pdf_component
                and pdf_component.type in _EDITABLE_TYPES
                and (is_low_confidence or self._is_prose(run))
                and self.pdf_index.are_words_reliable(run)
            ):
                self.lost_words += [word for word in run if self._is_body_word(word)]
                continue
            text = self.pdf_index.join_words(word for word in run if self.pdf_index.words[word].role != "marker")
            offset = (
                self._find_insertion_offset(word_entry, run)
                if word_entry and word_entry.component.type in _EDITABLE_TYPES
                else None
            )
            if word_entry is not None and (
                subfigure_update := _find_missing_subfigures(word_entry.component, pdf_component, text)
            ):
                self.subfigure_updates.append(subfigure_update)
            elif word_entry is not None and offset is not None:
                self.insertions.append((word_entry, offset, run))
                self.diagnostics.add_diagnostic(
                    "gap_filled", f"only in the PDF: {quote_excerpt(text)}", "pdf", word_entry.component
                )
            elif 2 * sum(word_entries[word] is None for word in run) > len(run):
                self._add_paragraph(
                    run, word_entry if word_entry in self.entry_indexes and run[0] > block.start else anchor
                )
            else:
                self.lost_words += [word for word in run if self._is_body_word(word)]
        word_counts = Counter(
            word_entry
            for word in block
            if (word_entry := word_entries[word]) in self.entry_indexes and word_entry and not word_entry.is_floating
        )
        return max(
            (entry for entry, count in word_counts.items() if count / word_counts.total() >= _MIN_ANCHOR_RATIO),
            key=self.entry_indexes.__getitem__,
            default=anchor,
        )

    def _add_paragraph(self, words: Sequence[int], anchor: NormalizedComponent | None) -> None:
        """Add the PDF `words` as a plain paragraph after `anchor`, or at the start if `anchor` is None."""
        position = Position(boxes=compute_column_boxes([self.pdf_index.words[word] for word in words]))
        paragraph = Paragraph(
            source="pdf", text=self.pdf_index.join_words(words), confidence=_PLAIN_TEXT_CONFIDENCE, position=position
        )
        self.additions.setdefault(anchor, []).append(paragraph)
        self.diagnostics.add_diagnostic("gap_filled", f"only in the PDF: {quote_excerpt(paragraph)}", "pdf", paragraph)

    def _add_front_matter(self) -> None:
        """Add the affiliations and notes of the PDF's title block that the metadata lacks, as paragraphs."""
        pdf_index = self.pdf_index
        lines: list[list[int]] = []
        for index, word in enumerate(pdf_index.words):
            if word.role == "front":
                if not lines or not are_on_same_line(pdf_index.words[lines[-1][-1]], word):
                    lines.append([])
                lines[-1].append(index)

        def is_new(line: list[int]) -> bool:
            long_words = [
                normalized
                for word in line
                if len(normalized := pdf_index.normalized_words[word]) >= _MIN_FRONT_WORD_LENGTH
                and "@" not in pdf_index.words[word].text
            ]
            missing_count = sum(normalized.strip("0123456789") not in self.front_text for normalized in long_words)
            return (
                2 * missing_count > len(long_words)
                and 2 * sum(map(self.alignment.is_word_covered, line)) < len(line)
                and not self._is_duplicate_text(line)
            )

        for is_new_run, run in groupby(lines, key=is_new):
            if (
                is_new_run
                and len(words := [word for line in run for word in line]) >= _MIN_SENTENCE_WORDS
                and pdf_index.are_words_reliable(words)
            ):
                self._add_paragraph(words, None)

    def _iter_uncovered_runs(self, block: range) -> Iterator[list[int]]:
        """Yield the word indexes of each run in `block` that the document does not contain."""
        pdf_index = self.pdf_index
        if self.alignment.covered.find(0, pdf_index.word_starts[block.start], pdf_index.word_starts[block.stop]) < 0:
            return
        for is_covered, words in groupby(
            (word for word in block if pdf_index.normalized_words[word]), key=self.alignment.is_word_covered
        ):
            if not is_covered:
                run = list(words)
                yield list(range(run[0], run[-1] + 1))

    def _find_insertion_offset(self, entry: NormalizedComponent, run: Sequence[int]) -> int | None:
        """Return the normalized offset in `entry` for inserting `run`, or None if it has other text there."""
        start, end = self.pdf_index.word_starts[run[0]], self.pdf_index.word_starts[run[-1] + 1]
        matches = self.alignment.by_entry[entry].matches
        before = max((m for m in matches if m.b < start), key=lambda m: m.b, default=None)
        after = min((m for m in matches if m.b + m.size > end), key=lambda m: m.b, default=None)
        left = min(before.a + before.size, before.a + start - before.b) if before else 0
        right = after.a + max(0, end - after.b) if after else len(entry.normalized_text)
        if abs(right - left) > (_INSERTION_TOLERANCE if len(run) >= _MIN_SENTENCE_WORDS else 0):
            return None
        current_span_ids = {id(span) for part in entry.component.get_text_parts() for span in part.spans}
        rewritten = (
            span_range
            for span_range in entry.span_ranges
            if span_range.span.type != "math" or id(span_range.span) not in current_span_ids
        )
        return None if any(span_range.start <= left <= span_range.end for span_range in rewritten) else left


def _find_missing_subfigures(
    component: Component, pdf_component: Component, missing_text: str
) -> tuple[Figure, list[Subfigure]] | None:
    """Return the figure and the PDF's subfigures if `missing_text` is from their captions, or None."""
    if not isinstance(component, Figure) or not isinstance(pdf_component, Figure) or component.subfigures:
        return None
    captions = normalize_text("".join(subfigure.caption.text for subfigure in pdf_component.subfigures))
    return (component, pdf_component.subfigures) if captions and normalize_text(missing_text) in captions else None


def _is_title_footnote(component: Component) -> bool:
    """Return whether `component` is an unnumbered footnote on page 1, such as an address or a notice.

    It belongs to the paper, not to the preceding paragraph.
    """
    on_first_page = all(box.page == 1 for box in component.position.boxes)
    return component.type == "footnote" and on_first_page and not (component.number or "").isdigit()


def _iter_labels(component: Component) -> Iterator[str]:
    """Yield the label and list markers of `component`, which the PDF reader may have classified as text."""
    yield component.label or component.number or ""
    if isinstance(component, List):
        yield from (item.marker or "" for item in component.items)
