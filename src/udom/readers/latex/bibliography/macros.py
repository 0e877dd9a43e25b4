"""Simplified definitions of the commands that bibliography styles write into .bbl files."""

# Commands that output a fixed text.
_FIXED_TEXT_COMMANDS = {
    "newblock": " ",
    "BibitemOpen": "",
    "EOS": "",
    "BIBentryALTinterwordspacing": "",
    "BIBentrySTDinterwordspacing": "",
    "BIBdecl": "",
    "EndOfBibitem": ".",
    "mciteBstWouldAddEndPuncttrue": "",
    "mciteBstWouldAddEndPunctfalse": "",
    "endbibitem": "",
    "bibcommenthead": "",
    "AND": "and ",
    "bysame": "---",
    "urlprefix": "URL ",
    "URLprefix": "URL: ",
    "DOIprefix": "",  # \doi outputs its own prefix
    "ArXivprefix": "arXiv:",
    "Pubmedprefix": "pmid:",
    "doibase": "https://doi.org/",
    "harvardand": "and",
    "harvardyearleft": "(",
    "harvardyearright": ")",
    "bibrangedash": "--",
    # apacite
    "BBA": r"\&",
    "BBAA": r"\&",
    "BBAB": "and",
    "BAnd": r"\&",
    "BCBT": ",",
    "BCBL": ",",
    "BPBI": ".~",
    "BHBI": ".-",
    "BBOQ": "",
    "BBCQ": "",
    "BBOP": "(",
    "BBCP": ")",
    "BIn": "In",
    "BPG": "p.",
    "BPGS": "pp.",
    "BED": "Ed.",
    "BEDS": "Eds.",
    "BVOL": "Vol.",
    "BVOLS": "Vols.",
    "BNUM": "No.",
    "BEd": "ed.",
    "BTR": "Tech.\\ Rep.",
    "BPhD": "Doctoral dissertation",
    "BUPhD": "Unpublished doctoral dissertation",
    "BMTh": "Master's thesis",
    "BDBL": r", \dots{} ",
    "CurrentBib": "",
    "APACrefauthors": "",
    "endAPACrefauthors": "",
    "APACrefDOI": "",
    "endAPACrefDOI": "",
    "APACrefURL": "Retrieved from ",
    "endAPACrefURL": "",
}
# Commands that output their single argument unchanged, and commands that discard it.
_IDENTITY_COMMANDS = """bibnamefont bibfnamefont citenamefont showarticletitle latin JournalTitle APACrefnote APACexlab
    APACyear bauthor bsnm binits btitle bjournal bpages bbooktitle baddress bseries bnumber bnote bhowpublished bschool
    borganization btype betal bparticle bsuffix batitle bjtitle bvolume byear bissue bfpage blpage bbtitle
    bctitle beditor bpublisher blocation bsertitle bseriesno bedition binstitute binstitutionaled bcomment oauthor
    bchapterno bconfname bconflocation bconfdate mkbibacro"""
_IGNORED_COMMANDS = """
    showISBNx showISBNxiii showISSN showCODEN showLCCN APACinsertmetastar PrintBackRefs APACmonth bptok
    bfnm bid bmrnumber bisbn bptnote mciteSetBstSublistMode selectlanguage noopsort"""
# Environments around a whole entry, in the styles of Springer and the IMS.
_ENTRY_ENVIRONMENTS = (
    "barticle bbook bchapter bincollection binproceedings bmisc botherref bphdthesis btechreport bunpublished"
)
_OTHER_DEFINITIONS = r"""
\def\bbl@skip[#1]{}
\def\bibinfo#1#2{#2}
\def\bibfield#1#2{#2}
\def\BIBforeignlanguage#1#2{#2}
\def\href@noop#1#2{#2}
\def\Eprint{\href}
\def\BibitemShut#1{\unskip\csname bibitem#1\endcsname}
\def\bibitemStop{}
\def\bibitemNoStop{.}
\def\bibAnnoteFile#1#2{\BibitemShut{#1}}
\def\bibAnnote#1#2#3{\BibitemShut{#1}}
\def\mciteSetBstMidEndSepPunct#1#2#3{}
\def\etalchar#1{\textsuperscript{#1}}
\def\mkbibquote#1{``#1''}
\def\mkbibemph#1{\emph{#1}}
\def\MR#1{MR #1}
\def\dodoi#1{doi: \href{https://doi.org/#1}{\nolinkurl{#1}}}
\def\doarXiv#1{\url{https://arxiv.org/abs/#1}}
\def\doeprint#1{\url{https://ascl.net/#1}}
\def\doiurl#1{\url{https://doi.org/#1}}
\def\bdoi#1{\doiurl{#1}}
\def\burl{\url}
\def\arxivurl#1{arXiv:#1}
\def\showDOI#1{#1}
\def\showURL#1{#1}
\newcommand\showeprint[2][]{arXiv:#2}
\def\mn@doi{\@ifnextchar[{\mn@doi@named}{\mn@doi@bare}}
\def\mn@doi@named[#1]#2{\href{https://doi.org/#2}{#1}}
\def\mn@doi@bare#1{\href{https://doi.org/#1}{doi:\nolinkurl{#1}}}
\def\mn@eprint#1#2{arXiv:#2}
\def\harvardurl#1{URL: \url{#1}}
\def\BOthers#1{et~al.}
\def\BOthersPeriod#1{et~al.}
\def\BCnt#1{\@alph{#1}}
\def\APACrefYear#1{(#1)}
\def\APACrefYearMonthDay#1#2#3{(#1)}
\def\APACrefatitle#1#2{#2}
\def\APACrefbtitle#1#2{\emph{#2}}
\def\APAC@filled#1#2{\if\relax\detokenize{#1}\relax\else#2\fi}
\def\APACjournalVolNumPages#1#2#3#4{\emph{#1}\APAC@filled{#2}{, #2}\APAC@filled{#3}{(#3)}\APAC@filled{#4}{, #4}}
\def\APACaddressPublisher#1#2{\APAC@filled{#1}{#1: }#2}
\def\APACaddressInstitution#1#2{\APAC@filled{#1}{#1: }#2}
\def\APACtypeAddressSchool#1#2#3{(#1, #3)}
\def\APACbVolEdTR#1#2{(#1#2)}
\def\APAChowpublished#1{#1}
"""

BBL_MACROS = "".join(
    [
        *(rf"\def\{name}{{{text}}}" for name, text in _FIXED_TEXT_COMMANDS.items()),
        *(rf"\def\{name}#1{{#1}}" for name in _IDENTITY_COMMANDS.split()),
        *(rf"\def\{name}#1{{}}" for name in _IGNORED_COMMANDS.split()),
        *(rf"\def\{name}{{\@ifnextchar[\bbl@skip\relax}}\def\end{name}{{}}" for name in _ENTRY_ENVIRONMENTS.split()),
        *_OTHER_DEFINITIONS.splitlines(),
    ]
)
