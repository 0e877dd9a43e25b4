"""Generators of fuzz cases, one for each parser. A case maps file names to contents."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
from collections.abc import Sequence
from random import Random

from mutations import corrupt_bytes, mutate_tokens
from seeds import SeedCorpus

Case = dict[str, bytes]

DECOY_PLACEHOLDER = b"<decoy>"  # replaced by the absolute path of a file outside the paper's directory
_ESCAPING_PATHS = [
    b"../decoy",
    b"../decoy.tex",
    b"sub/../../decoy",
    b"link",
    b"link.tex",
    b"up/decoy",
    DECOY_PLACEHOLDER,
]
_FILE_COMMANDS = rb"""\input \include \subfile \import{}  \usepackage \includegraphics \lstinputlisting \verbatiminput
    \bibliography \bibliographystyle \addbibresource \InputIfFileExists \openout1= \graphicspath""".split()
_ARGUMENTS = r"""{} {a} {1} {-1} {0} {1.5} {a,b} {a=b} {1-3} {section} {\a} {$x$} {#1} {99999999999} [] [1] [a] [a=1] *
    \a \relax =1 1pt `a "F (a) <a> {{a}} {\par} {²}""".encode().split()
# A command at the end of an argument has no input left to consume.
_COMMAND_CONTEXTS = (
    rb"%b %b %b $%b$ \[%b\] \footnote{%b} \section{%b} \label{%b} \begin{tabular}{l}%b\end{tabular}".split()
)
_CITATION_PREAMBLES = [
    rb"\usepackage{natbib}",
    rb"\usepackage[numbers,sort&compress]{natbib}",
    rb"\usepackage[super]{cite}",
    rb"\usepackage{apacite}",
    rb"\usepackage{amsrefs}",
    *(rb"\usepackage[style=%b]{biblatex}" % style for style in (b"numeric-comp", b"authoryear", b"alphabetic", b"apa")),
    b"",
]
_BIBLIOGRAPHY_STYLES = b"plain alpha unsrt abbrvnat apalike ieeetr amsalpha apsrev4-1 splncs04 unknown".split()
_CITE_COMMANDS = (
    rb"\cite \citep[see][p.~1] \citet* \citeauthor \citeyear \textcite \parencite \cites \nocite{*}\cite".split()
)
_BIB_TOKENS = (
    b"and others von Jr., crossref={a}, editor year month jan @string @preamble @book( date={2020-13},".split()
)
_LIST_TEMPLATES = [
    (b"", b"%b\n"),
    (b"Reading list\n\n", b"1. [x] %b # note\r\n"),
    (b"Title,arXiv id,DOI\n", b'"Moss, again",%b,\n'),
    (b"sep=;\nPMID;url;file\n", b"12345678;%b;main.tex\n"),
    (b"", b"@misc{a,\n eprint = {%b},\n url = {x}}\n"),
]


def _build_document(preamble: bytes, body: bytes, document_class: bytes = b"article") -> bytes:
    return b"\\documentclass{%b}%b\n\\begin{document}\nFirst.\n\n%b\n\\end{document}\n" % (
        document_class,
        preamble,
        body,
    )


def _generate_command_calls(random: Random, seeds: SeedCorpus, preferred_commands: Sequence[bytes] = ()) -> list[bytes]:
    """Return calls of supported commands and environments, with random and possibly invalid arguments."""

    def generate_arguments() -> bytes:
        return b"".join(random.choices(_ARGUMENTS, k=random.randint(0, 3)))

    name = random.choice(seeds.environments)
    opening = b"\\begin{%b}%b" % (name, generate_arguments())
    commands = [
        random.choice(preferred_commands) if preferred_commands and index % 2 else seeds.choose_command(random)
        for index in range(8)
    ]
    calls = [command + (generate_arguments() or b" ") for command in commands]
    wrapped_calls = [random.choice(_COMMAND_CONTEXTS) % call for call in calls[1:]]
    return [*wrapped_calls, b"%b a & %b \\\\ b\\end{%b}" % (opening, calls[0], name), random.choice((opening, b""))]


def generate_latex_case(random: Random, seeds: SeedCorpus) -> Case:
    package, commands = seeds.choose_package(random)
    tokens = _generate_command_calls(random, seeds, commands)
    preamble = b"\\usepackage{%b}\\makeatletter\n%b" % (
        package,
        b"".join(seeds.choose_excerpts(random, "definition", 2)),
    )
    body = random.choice(
        (seeds.choose_lines(random, ".tex", 600), *seeds.choose_excerpts(random, "environment"), b"".join(tokens))
    )
    body = mutate_tokens(random, body, tokens)
    match random.randrange(10):
        case 0:
            return {"main.tex": b"\\input %b\n%b\n\\bye" % (random.choice((b"harvmac", b"phyzzx", b"amstex")), body)}
        case 1:
            style = mutate_tokens(random, seeds.choose_lines(random, ".sty .cls", 900), tokens)
            return {"main.tex": _build_document(rb"\usepackage{custom}", body), "custom.sty": style}
        case 2 | 3 | 4:
            return {"main.tex": _build_document(mutate_tokens(random, preamble, tokens), body, package)}
        case 5:
            front_matter = b"\\title{T}\\author{%b}\\maketitle" % mutate_tokens(
                random, rb"A. Abel$^{1,2}$\thanks{a} \and B\\ C", tokens
            )
            return {"main.tex": _build_document(preamble, front_matter + body)}
    return {"main.tex": _build_document(preamble, body)}


def generate_directory_case(random: Random, seeds: SeedCorpus) -> Case:
    """Return a LaTeX project whose file commands refer to paths outside its directory."""
    file_commands = [
        b"%b{%b}\n" % (random.choice(_FILE_COMMANDS), random.choice([*_ESCAPING_PATHS, b"sub/part"])) for _ in range(6)
    ]
    part = mutate_tokens(random, seeds.choose_lines(random, ".tex", 200), file_commands)
    return {
        "main.tex": _build_document(
            file_commands[0], mutate_tokens(random, b"".join(file_commands[1:4]), file_commands)
        ),
        "sub/part.tex": part,
    }


def generate_math_case(random: Random, seeds: SeedCorpus) -> Case:
    tokens = [random.choice(seeds.symbols) + random.choice([b" ", *_ARGUMENTS]) for _ in range(4)]
    return {"formula": mutate_tokens(random, *seeds.choose_excerpts(random, "formula"), tokens)}


def _build_citing_document(random: Random, keys: list[bytes], style: bytes, package: bytes = b"") -> bytes:
    citations = b"".join(b"%b{%b} " % (cite, b",".join(keys)) for cite in random.sample(_CITE_COMMANDS, 2))
    body = b"%b\\bibliographystyle{%b}\\bibliography{custom}" % (citations, style)
    return _build_document(package or random.choice(_CITATION_PREAMBLES), body)


def generate_bib_case(random: Random, seeds: SeedCorpus) -> Case:
    entries = b"".join(seeds.choose_excerpts(random, "entry", 3))
    main_tex = _build_citing_document(
        random, re.findall(rb"@\w+\s*\{([^,{}]*),", entries), random.choice(_BIBLIOGRAPHY_STYLES)
    )
    return {"custom.bib": mutate_tokens(random, entries, _BIB_TOKENS), "main.tex": main_tex}


def generate_bst_case(random: Random, seeds: SeedCorpus) -> Case:
    minimal_style = b'ENTRY{title}{}{} FUNCTION{a}{"\\bibitem{" cite$ * "}" * title * write$ newline$} READ ITERATE{a}'
    program = random.choice([minimal_style, *sorted(seeds.get_file_contents(".bst"), key=len)[:4]])
    tokens = re.findall(rb" [a-z.]+\$ ", program)
    main_tex = _build_citing_document(random, [b"*"], b"custom", rb"\AtBeginDocument{\nocite{*}}")
    return generate_bib_case(random, seeds) | {
        "main.tex": main_tex,
        "custom.bst": mutate_tokens(random, program, tokens),
    }


def generate_bbl_case(random: Random, seeds: SeedCorpus) -> Case:
    if random.random() < 0.4:
        items = b"\n".join(seeds.choose_excerpts(random, "biblatex", 3))
        template = b"%% $ biblatex auxiliary file $\n\\refsection{0}\\datalist[entry]{nty/global}%b\\enddatalist"
    else:
        items = b"".join(seeds.choose_excerpts(random, "item", 3))
        template = b"\\begin{thebibliography}{9}\n%b\n\\end{thebibliography}"
    keys = re.findall(rb"(?s)\\(?:entry|bibitem\s*(?:\[.*?\])?[\s%]*)\{([^{}]*)\}", items)
    return {
        "main.bbl": template % mutate_tokens(random, items, _generate_command_calls(random, seeds)),
        "main.tex": _build_citing_document(random, keys, b"a"),
    }


def generate_reference_case(random: Random, seeds: SeedCorpus) -> Case:
    """Return a bibliography entry as plain text, and a sentence that may cite it."""
    (item,) = seeds.choose_excerpts(random, "item")
    entry = b" ".join(re.sub(rb"(?s)\A.*?\}\s|\\[a-zA-Z]+|[{}]", b"", item).replace(b"~", b" ").split())
    tokens = [
        b"et al.",
        b"(2017a)",
        b" [1-3, 5] ",
        b"Fig. 2",
        b"Eqs. (1)-(3)",
        b"(Abel & Bell, 2017; 2018)",
        entry[:12],
    ]
    sentence = mutate_tokens(random, b"%b [1] (%b)" % (*seeds.choose_excerpts(random, "sentence"), entry[:12]), tokens)
    return {
        "entry": mutate_tokens(random, entry, [*tokens, *seeds.choose_excerpts(random, "id")]),
        "sentence": sentence,
    }


def generate_identifier_case(random: Random, seeds: SeedCorpus) -> Case:
    return {
        "id": mutate_tokens(
            random, *seeds.choose_excerpts(random, "id"), b"arXiv: v1 .pdf doi: pmc https:// [::1] :99999".split()
        )
    }


def generate_list_case(random: Random, seeds: SeedCorpus) -> Case:
    header, row_template = random.choice(_LIST_TEMPLATES)
    text = header + b"".join(row_template % identifier for identifier in seeds.choose_excerpts(random, "id", 4))
    text = b"".join(seeds.choose_excerpts(random, "entry", 2)) if random.random() < 0.15 else text
    return {"list": mutate_tokens(random, text, [b"id", b"doi", b"@misc{", b"~", *seeds.choose_excerpts(random, "id")])}


def generate_archive_case(random: Random, seeds: SeedCorpus) -> Case:
    main_tex = _build_document(b"", seeds.choose_lines(random, ".tex", 200))
    member_name = mutate_tokens(
        random, random.choice((b"figures/a.tex", b"2101/2101.00001.gz", b"a" * 120, *_ESCAPING_PATHS))
    )
    members = {"paper/main.tex": main_tex, member_name.decode(errors="replace")[:300]: main_tex[:60]}
    archive = random.choice((_build_corrupt_tar, _build_corrupt_tar, _build_zip, _build_zip, lambda *_: main_tex))(
        random, members
    )
    compress = random.choice((bytes, bytes, lambda data: gzip.compress(data, mtime=0), _compress_bzip2, _compress_xz))
    return {
        "archive": corrupt_bytes(random, compress(archive))
        if random.random() < 0.5
        else compress(corrupt_bytes(random, archive))
    }


def _compress_bzip2(data: bytes) -> bytes:
    return bz2.compress(data, 1)


def _compress_xz(data: bytes) -> bytes:
    return lzma.compress(data, preset=0)


def _build_corrupt_tar(random: Random, members: dict[str, bytes]) -> bytes:
    """Return a tar of `members` with randomly corrupted headers.

    The checksums are valid, or the reader would reject each header before it parsed the fields.
    """
    blocks = []
    for name, data in random.sample(list(members.items()), len(members)):
        entry = tarfile.TarInfo(name)
        entry.size = random.choices((len(data), -512, 10**13), (30, 1, 1))[0]
        entry.type = bytes([random.choice(b"0" * 30 + b"125SLKxg")])
        if random.random() < 0.1:
            key = random.choice(("size", "path", "GNU.sparse.map", "GNU.sparse.size", "hdrcharset"))
            entry.pax_headers = {key: random.choice(("-1", "-1024", "1,x", "", "9" * 30))}
        headers = entry.tobuf(random.choice((tarfile.GNU_FORMAT, tarfile.PAX_FORMAT)))
        header_block = corrupt_bytes(random, headers[:512]).ljust(512) if random.random() < 0.2 else headers[:512]
        checksum = b"%06o\0 " % (sum(header_block[:148] + header_block[156:]) + 256)
        blocks += [header_block[:148], checksum, header_block[156:], headers[512:], data, bytes(-len(data) % 512)]
    return b"".join(blocks) + bytes(1024)


def _build_zip(random: Random, members: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, random.choice((zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)))
    return stream.getvalue()


def generate_query_case(random: Random, seeds: SeedCorpus) -> Case:
    tokens = [
        b' "',
        "“".encode(),
        b" OR ",
        b" NEAR(",
        b":*",
        b" <-> ",
        b"moss",
        *seeds.choose_excerpts(random, "formula"),
    ]
    return {
        "query": mutate_tokens(
            random, *seeds.choose_excerpts(random, random.choice(("sentence",) * 3 + ("id",))), tokens
        )
    }
