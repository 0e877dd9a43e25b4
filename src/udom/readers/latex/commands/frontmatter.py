"""The title block, keywords and abstract."""

from udom.model import Abstract, Footnote, Paragraph
from udom.readers.latex import encoded
from udom.readers.latex.blocks import Block, create_paragraph
from udom.readers.latex.commands.links import read_url, write_link
from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.parser_state import AuthorField
from udom.readers.latex.registry import register_command, register_commands, register_environment
from udom.readers.latex.tex.tokens import ESCAPE_SPECIALS, Tokens, split_comma_list, trim_tokens

_AANDA_ABSTRACT_PARTS = ("Context", "Aims", "Methods", "Results", "Conclusions")


@register_commands("title author", structural=True)
@register_commands("ud@affiliation ud@email ud@titlenote ud@subtitle")
def _store_front_matter_field(tex: Interpreter, name: str) -> None:
    """Store a title block field as tokens until the title is rendered, since it may use later macros."""
    tex.accept_star()
    option, content = tex.read_optional(), tex.read_argument()
    tex.skip_arguments("o" if name == "author" else "")
    kind = name.removeprefix("ud@")
    if tex.origin != "document":
        return
    if tex.state.in_front_matter and kind == "titlenote":
        _add_title_footnote(tex, content)
    elif tex.state.in_front_matter:  # within an author's entry
        _add_author_field(tex, kind, option, content)
    else:
        tex.state.pending_front_matter.append((kind, option, content))
        if tex.state.has_front_matter and kind == "titlenote":
            render_front_matter(tex)


def _add_title_footnote(tex: Interpreter, content: Tokens) -> None:
    if encoded.strip_markup(text := tex.render_tokens(content)):
        tex.output.deferred_blocks.append(Footnote(source="latex", text=text))
        tex.state.author_fields += [AuthorField("email", [], text)] if "@" in text else []


def _add_author_field(tex: Interpreter, kind: str, option: Tokens | None, content: Tokens) -> None:
    author_fields = tex.state.author_fields
    index = len(author_fields)  # affiliations nested in `content` must follow it
    markers = split_comma_list(tex.expand_to_string(option or []))
    author_fields.insert(index, AuthorField(kind, markers, tex.render_tokens(content)))


def _drop_overridden_fields(tex: Interpreter) -> None:
    r"""Keep only the last `\title`, and the last `\author` in classes that accept only one."""
    state = tex.state
    has_single_author_command = state.document_class == "article" and "authblk" not in state.packages
    has_single_author_command &= all(
        kind != "affiliation" and not (kind == "author" and option) for kind, option, _ in state.pending_front_matter
    )
    for kind in ("title", "author") if has_single_author_command else ("title",):
        overridden_indexes = [index for index, entry in enumerate(state.pending_front_matter) if entry[0] == kind][:-1]
        state.pending_front_matter = [
            entry for index, entry in enumerate(state.pending_front_matter) if index not in overridden_indexes
        ]


def render_front_matter(tex: Interpreter) -> None:
    """Render the pending title block fields into the title, author fields, footnotes and keywords."""
    state = tex.state
    if not state.pending_front_matter or state.in_front_matter or tex.origin != "document":
        return
    state.in_front_matter = True
    is_complete = bool(state.title and state.author_fields)  # a second title block opens a supplement
    keywords: list[Block] = []
    _drop_overridden_fields(tex)
    tex.end_paragraph()
    while state.pending_front_matter:
        kind, option, content = state.pending_front_matter.pop(0)
        if kind == "title" and not state.title:
            state.title = tex.render_tokens(content)
        elif kind == "title":
            if (title := tex.render_tokens(content)) != state.title:
                tex.add_blocks(create_paragraph(encoded.apply_style(encoded.to_unstyled_text(title), encoded.BOLD)))
        elif kind == "subtitle":
            subtitle = tex.render_tokens(content)
            state.title += (
                f"{'' if encoded.strip_markup(state.title).endswith((':', '.', '?')) else ':'} {subtitle}"
                if encoded.strip_markup(subtitle)
                else ""
            )
        elif kind == "titlenote":
            _add_title_footnote(tex, content)
        elif kind == "keywords":
            keywords += _build_keywords_paragraph(tex, option, tex.render_blocks(content))
        elif not (is_complete and state.has_front_matter and kind == "author"):
            _add_author_field(tex, kind, option, content)
    state.in_front_matter, state.has_front_matter = False, True
    tex.end_paragraph()
    tex.add_blocks(*keywords)


@register_command("maketitle", structural=True)
def _execute_maketitle(tex: Interpreter) -> None:
    if frame := tex.find_group("\\abstract"):
        tex.unread_token("\\maketitle")
        tex.end_group(frame)
    else:
        render_front_matter(tex)


@register_command("and And AND")
def _emit_author_separator(tex: Interpreter) -> None:
    tex.output.text_parts.append(f" {encoded.AUTHOR_SEPARATOR} " if tex.state.in_front_matter else ", ")


@register_command("thanks", structural=True)
def _store_thanks(tex: Interpreter) -> None:
    _store_front_matter_field(tex, "ud@titlenote")


@register_command("email", "prints")
def _read_email(tex: Interpreter) -> None:
    state = tex.state
    tex.read_optional()
    if state.in_front_matter or not tex.has_text():
        tex.unread_token("\\ud@email")


@register_command("doi", "prints")
def _emit_doi(tex: Interpreter) -> None:
    doi = read_url(tex)
    if tex.state.in_document and (tex.has_text() or tex.on_item):
        tex.write_text("doi: ")
        write_link(tex, doi if "://" in doi else f"https://doi.org/{doi}", doi.translate(ESCAPE_SPECIALS))


def _build_keywords_paragraph(tex: Interpreter, name: Tokens | None, blocks: list[Block]) -> list[Block]:
    text = tex.flatten_blocks(blocks).replace(f" {encoded.AUTHOR_SEPARATOR} ", ", ").replace(" ,", ",")
    label = encoded.strip_markup(tex.render_tokens(name or ["\\keywordsname"])).rstrip(":—. ")
    if encoded.strip_markup(text).startswith(label):
        return [create_paragraph(text)]
    return (
        [create_paragraph(f"{encoded.apply_style(label + ':', encoded.BOLD)} {text}")]
        if encoded.strip_markup(text)
        else []
    )


@register_command("ud@keywords")
def _read_keywords_command(tex: Interpreter) -> None:
    name, content = tex.read_optional(), tex.read_argument()
    if tex.origin == "document" and tex.state.in_document:
        tex.add_blocks(*_build_keywords_paragraph(tex, name, tex.render_blocks(content)))
    elif tex.origin == "document":
        tex.state.pending_front_matter.append(("keywords", name, content))


@register_environment("keywords", structural=False)
def _read_keywords_environment(tex: Interpreter, _: str) -> None:
    if not tex.frames[-1].is_brace_protected and tex.peek_token() == "{":
        tex.end_group(tex.frames[-1])
        _read_keywords_command(tex)
    else:
        tex.read_optional()
        tex.add_blocks(*_build_keywords_paragraph(tex, None, tex.read_body()))


@register_environment("abstract")
def _read_abstract(tex: Interpreter, _: str) -> None:
    frame = tex.frames[-1]
    tex.end_paragraph()
    tex.read_optional()
    if frame.name == "\\abstract" and (first := tex.read_optional_group()) is not None:
        parts = [first, *iter(tex.read_optional_group, None)]
        tex.end_group(frame)
        if len(parts) == len(_AANDA_ABSTRACT_PARTS):
            named_parts = zip(_AANDA_ABSTRACT_PARTS, map(trim_tokens, parts), strict=True)
            parts = [["\\textit", "{", f"{name}.", "}", " ", *part, "\\par"] for name, part in named_parts if part]
        blocks = tex.render_blocks([token for part in parts for token in part], style=0)
    else:
        tex.set_local("style", 0)
        blocks = tex.read_body()
    tex.add_blocks(*(_to_abstract_block(block) for block in blocks))


def _to_abstract_block(block: Block) -> Block:
    if isinstance(block, Paragraph) and not encoded.split_styled_prefix(block.text)[0].lower().startswith(
        _NON_ABSTRACT_PREFIXES
    ):
        return Abstract(source="latex", text=block.text, keys=block.keys)
    return block


_NON_ABSTRACT_PREFIXES = ("keyword", "key word", "index terms", "pacs", "msc", "ams subject", "jel")
