"""Loading of classes, packages and included files, and the start and end of the document."""

import posixpath
import re

from udom.model import Abstract
from udom.readers.latex.commands.environments import read_verbatim_body
from udom.readers.latex.commands.expansion import select_branch
from udom.readers.latex.commands.frontmatter import render_front_matter
from udom.readers.latex.commands.text import activate_shorthands
from udom.readers.latex.interpreter import Interpreter
from udom.readers.latex.parser_state import CodeOrigin
from udom.readers.latex.prelude_loader import find_prelude_sections, load_prelude
from udom.readers.latex.registry import register_command, register_commands, register_environment
from udom.readers.latex.tex.lexer import Lexer
from udom.readers.latex.tex.meanings import Macro
from udom.readers.latex.tex.stream import CHARACTERS_PER_TOKEN
from udom.readers.latex.tex.tokens import Tokens, is_text_token, split_comma_list, to_string

MAX_INCLUDE_DEPTH = 15  # TeX's own limit
_DRAWING_SUFFIXES = (".tikz", ".pgf", ".pdf_tex", ".eps_tex", ".pdf_t", ".pstex_t", ".pdftex_t")
_EXPL_SYNTAX_OFF = re.compile(r"\\ExplSyntaxOff")
_BEGIN_DOCUMENT, _END_DOCUMENT = (re.compile(rf"(?m)^[^%\n]*\\{side} *\{{document\}}") for side in ("begin", "end"))


def read_source_file(tex: Interpreter, name: str, suffixes: tuple[str, ...] = (".tex", "")) -> tuple[str, str] | None:
    """Return the path and text of the source file `name` with one of `suffixes`, or None if it is missing."""
    state = tex.state
    for suffix in suffixes:
        if name + suffix in state.generated_files:
            return name + suffix, state.generated_files[name + suffix]
    directories = [
        "",
        *(posixpath.dirname(lexer.name) for lexer in (tex.lexer, *(pair[0] for pair in tex.suspended_inputs))),
    ]
    path = state.source_tree.find_file(name, suffixes, directories)
    return None if path is None else (path, state.source_tree.read_text(path))


def _check_include_limits(tex: Interpreter, path: str, text: str) -> bool:
    """Count `text` as work, and return whether `path` may be included. Report the cause if not."""
    open_files = [tex.lexer.name, *(lexer.name for lexer, _ in tex.suspended_inputs)]
    if path in open_files or len(open_files) > MAX_INCLUDE_DEPTH:
        tex.report_diagnostic(
            "work_limit", f"{path} includes itself, or includes are nested over {MAX_INCLUDE_DEPTH} deep."
        )
        return False
    tex.work += len(text) // CHARACTERS_PER_TOKEN
    if tex.work > tex.work_limit:
        tex.report_diagnostic("work_limit", f"The work limit was reached; {path} was left out.")
    return tex.work <= tex.work_limit


def include_file(tex: Interpreter, name: str) -> None:
    stem, suffix = posixpath.splitext(posixpath.basename(name))
    if suffix in _DRAWING_SUFFIXES:
        tex.push_tokens(["\\ud@picture", "{", name.removesuffix(suffix), "}"])
    elif suffix == ".sty" or (
        (not tex.state.in_document or tex.state.is_plain_tex) and find_prelude_sections(f"package:{stem}")
    ):
        load_package(tex, name.removesuffix(suffix), [])
    elif source_file := read_source_file(tex, name):
        path, text = source_file
        if tex.state.in_document and (begin := _BEGIN_DOCUMENT.search(text)):  # a subfile or a standalone figure
            end = _END_DOCUMENT.search(text)
            text = text[begin.end() : end.start() + end[0].rindex("\\end") if end else None]
        if _check_include_limits(tex, path, text):
            tex.push_input(Lexer(text, path))
    elif tex.origin == "document" and name:
        tex.report_diagnostic("missing_file", f"The included file {name} is not in the source.")


@register_commands("input include subfile @input @@input includestandalone expandableinput", "expands")
def _expand_input(tex: Interpreter, command: str) -> None:
    tex.read_optional()
    if (argument := tex.read_optional_group()) is not None:
        name = tex.expand_to_string(argument)
    else:
        tex.skip_spaces()
        name = ""
        while (token := tex.read_expanded_token()) and (is_text_token(token) or token == "_") and " " not in token:
            name += token
        head, _, rest = token.partition(" ") if token and is_text_token(token) else ("", "", token)
        name += head
        tex.unread_text(rest)
    if command == "include":
        tex.unread_token("\\par")
        tex.end_paragraph()
    include_file(tex, name)


@register_command("import subimport inputfrom subinputfrom includefrom subincludefrom")
def _import_file(tex: Interpreter) -> None:
    tex.accept_star()
    directory = tex.read_name()
    tex.state.graphics_directories.append(directory)
    include_file(tex, posixpath.join(directory, tex.read_name()))


@register_commands("IfFileExists InputIfFileExists", "anywhere")
def _branch_on_file_exists(tex: Interpreter, command: str) -> None:
    name = tex.read_name()
    exists = read_source_file(tex, name) is not None
    true_branch, false_branch = tex.read_argument(), tex.read_argument()
    if exists and command == "InputIfFileExists":
        include_file(tex, name)
    tex.push_tokens(true_branch if exists or name.endswith(".sty") else false_branch)


@register_command("endinput", "expands")
def _end_input_file(tex: Interpreter) -> None:
    lexer = tex.lexer
    line_end = lexer.text.find("\n", lexer.position - 1)
    lexer.text = lexer.text[: line_end + 1] if line_end >= 0 else lexer.text


@register_command("ExplSyntaxOn")
def _skip_expl3_code(tex: Interpreter) -> None:
    r"""Skip to `\ExplSyntaxOff`. LaTeX3 code is not executed, so the commands that it defines stay unknown."""
    if not tex.pending:
        tex.lexer.read_until(_EXPL_SYNTAX_OFF)


@register_environment("filecontents filecontents*")
def _store_filecontents(tex: Interpreter, _: str) -> None:
    tex.read_optional()
    name = tex.read_name()
    tex.state.generated_files[name] = read_verbatim_body(tex)


def _read_package_options(tex: Interpreter) -> list[str]:
    return [" ".join(option.split()) for option in split_comma_list(tex.expand_to_string(tex.read_optional() or []))]


def load_package(tex: Interpreter, name: str, options: list[str], origin: CodeOrigin = "style") -> None:
    """Load the class or package `name` once: its prelude sections, then its file if the source has it."""
    state, stem = tex.state, posixpath.basename(name)
    if stem in state.packages:
        return
    state.packages[stem] = [*state.passed_options.get(stem, ()), *options]
    state.citation_setup.load_package(stem, options)
    key = f"{'class' if origin == 'class' else 'package'}:{stem}"
    state.loading_stack.append(stem)
    has_prelude = load_prelude(tex, key) if origin == "class" else None
    source_file = (
        None
        if find_prelude_sections(f"skip:{stem}")
        else read_source_file(tex, name, (".cls", ".sty") if origin == "class" else (".sty",))
    )
    if has_prelude and "\\c@chapter" not in tex.meanings:  # style files test for chapters
        tex.meanings.pop("\\chapter", None)
        tex.builtin_commands.discard("\\chapter")
    if origin == "style":
        load_prelude(tex, key)
    if source_file and "\\ProvidesExpl" not in source_file[1] and _check_include_limits(tex, *source_file):
        tex.load_definitions(Lexer(source_file[1], source_file[0]), "class" if tex.origin == "class" else origin)
    state.loading_stack.pop()
    if has_prelude is False and not source_file:
        tex.report_diagnostic("unknown_class", f"The class {stem} is unknown; numbers follow the article class.")


@register_commands("documentclass documentstyle LoadClass LoadClassWithOptions")
def _load_document_class(tex: Interpreter, command: str) -> None:
    options, name = _read_package_options(tex), tex.read_name()
    tex.read_optional()
    state = tex.state
    if command.startswith("Load"):
        options += state.packages.get(state.document_class, [])
    elif state.document_class:
        return
    else:
        state.document_class = posixpath.basename(name)
    load_package(tex, name, options, "class")
    for option in options if command == "documentstyle" else ():
        load_package(tex, option, [])


@register_command("usepackage RequirePackage RequirePackageWithOptions")
def _load_packages(tex: Interpreter) -> None:
    options, packages = _read_package_options(tex), split_comma_list(tex.read_name())
    tex.read_optional()
    for name in packages:
        load_package(tex, name, options)


@register_command("PassOptionsToPackage PassOptionsToClass")
def _pass_package_options(tex: Interpreter) -> None:
    options = split_comma_list(tex.read_name())
    for name in split_comma_list(tex.read_name()):
        tex.state.passed_options.setdefault(name, []).extend(options)
        tex.state.citation_setup.pass_options(name, options)


def get_active_options(tex: Interpreter) -> list[str]:
    """Return the options of the document class and of the file being loaded."""
    state = tex.state
    return [
        option for name in (state.document_class, *state.loading_stack[-1:]) for option in state.packages.get(name, ())
    ]


def _get_option_macro_name(tex: Interpreter, option: str) -> str:
    return f"\\ud@option@{''.join(tex.state.loading_stack[-1:])}@{option}"


@register_command("DeclareOption")
def _declare_option(tex: Interpreter) -> None:
    option = "*" if tex.accept_star() else tex.read_name()
    tex.set_meaning(_get_option_macro_name(tex, option), Macro(tex.read_argument()))


@register_commands("ProcessOptions ExecuteOptions")
def _process_options(tex: Interpreter, command: str) -> None:
    tex.accept_star()
    tokens: Tokens = []
    package_options = tex.state.packages.get("".join(tex.state.loading_stack[-1:]), [])
    for option in dict.fromkeys(
        get_active_options(tex) if command == "ProcessOptions" else split_comma_list(tex.read_name())
    ):
        macro_name = _get_option_macro_name(tex, option)
        macro_name = (
            _get_option_macro_name(tex, "*")
            if macro_name not in tex.meanings and option in package_options
            else macro_name
        )
        tokens += ["\\def", "\\CurrentOption", "{", option, "}", macro_name] if macro_name in tex.meanings else []
    tex.push_tokens(tokens)


@register_command("ud@ifoption", "expands")
def _branch_on_option(tex: Interpreter) -> None:
    select_branch(tex, not set(split_comma_list(to_string(tex.read_argument()))).isdisjoint(get_active_options(tex)))


@register_command("@ifpackageloaded @ifclassloaded IfPackageLoadedTF ltx@ifpackageloaded", "expands")
def _branch_on_package_loaded(tex: Interpreter) -> None:
    select_branch(tex, tex.read_name() in tex.state.packages)


@register_command("ud@learn")
def _load_named_preludes(tex: Interpreter) -> None:
    for name in split_comma_list(tex.read_name()):
        load_prelude(tex, name)


@register_command("jobname", "expands")
def _expand_jobname(tex: Interpreter) -> None:
    tex.push_tokens([posixpath.splitext(posixpath.basename(tex.state.main_path))[0] or "main"])


@register_commands("AtBeginDocument AtEndPreamble AfterEndPreamble AtEndDocument")
def _add_document_hook(tex: Interpreter, name: str) -> None:
    code = tex.read_argument()
    if name == "AtEndDocument":
        tex.state.end_document_hooks += code if tex.origin == "document" else []
    elif tex.state.in_document:
        tex.push_tokens(code)
    else:
        tex.state.begin_document_hooks.append((tex.origin, code))


@register_command("document")
def _begin_document(tex: Interpreter) -> None:
    """Discard the preamble's output and run the begin-document hooks.

    An abstract is kept, since some classes take it in the preamble.
    """
    state = tex.state
    if state.in_document or tex.origin != "document":
        return
    tex.end_paragraph()
    tex.output.blocks[:] = [block for block in tex.output.blocks if isinstance(block, Abstract)]
    for origin, code in state.begin_document_hooks[:]:
        tex.load_definitions(code, origin)
    state.in_document = True
    activate_shorthands(tex)


@register_command("enddocument bye")
def _end_document(tex: Interpreter) -> None:
    if tex.origin != "document":
        return
    hooks, tex.state.end_document_hooks = tex.state.end_document_hooks, []
    if hooks:
        tex.push_tokens([*hooks, "\\enddocument"])
    else:
        render_front_matter(tex)
        tex.is_finished = True
