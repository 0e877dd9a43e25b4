"""Macros that express commands which KaTeX lacks or misparses in terms of supported commands."""

from typing import NamedTuple


class Macro(NamedTuple):
    """A macro definition. `parameters` has one word per argument, and `#n` in `body` is the nth argument.

    m is a brace group or one token, o an optional argument in square brackets, p an optional argument in parentheses,
    and s an optional star. A command name means all nodes before that command.
    """

    parameters: str
    body: str = ""


def _define_macros(command_names: str, parameters: str, body: str = "") -> dict[str, Macro]:
    """Map each of the space-separated `command_names` to the same macro."""
    return dict.fromkeys(command_names.split(), Macro(parameters, body))


def _build_delimited_macro(left: str, right: str, parameters: str = "s m", content: str = "#2") -> Macro:
    """Return a macro that puts `content` between the stretchable delimiters `left` and `right`."""
    return Macro(parameters, rf"\left{left} {content}\right{right}")


MACROS = {
    # Labels, counters and page layout
    **_define_macros(
        "label index glossary mathversion stepcounter refstepcounter pagecolor fontfamily fontseries", "o m"
    ),
    **_define_macros(
        "fontshape fontencoding leftroot uproot vadjust cline hhline rowcolor cellcolor columncolor", "o m"
    ),
    **_define_macros("arrayrulecolor raisetag ltx@label noalign cdashline pgfsys@color@gray@stroke", "o m"),
    "pgfsys@color@gray@fill": Macro("m"),
    **_define_macros("pgfsys@color@rgb@stroke pgfsys@color@rgb@fill specialrule", "m m m"),
    **_define_macros("pgfsys@color@cmyk@stroke pgfsys@color@cmyk@fill usefont", "m m m m"),
    **_define_macros("tag vspace mathtoolsset", "s m"),
    **_define_macros("setlength addtolength setcounter addtocounter fontsize colorlet", "m m"),
    **_define_macros(
        "displaybreak pagebreak nopagebreak linebreak nolinebreak addlinespace bigstrut footnotemark", "o"
    ),
    "definecolor": Macro("o m m m"),
    "cmidrule": Macro("o p m"),
    # Wrappers that change only position or size
    **_define_macros(
        "lefteqn shoveleft shoveright cramped mathlarger mathsmaller smashoperator ensurestackMath", "o m", "{#2}"
    ),
    **_define_macros("medmath NoCaseChange hl", "m", "{#1}"),
    **_define_macros("href hyperlink hypertarget htmlClass htmlId htmlStyle htmlData", "m m", "{#2}"),
    **_define_macros("scaleto stretchto", "o m m", "{#2}"),
    "adjustlimits": Macro(""),
    "MoveEqLeft": Macro("o"),
    "hyperref": Macro("o m", "{#2}"),
    "texorpdfstring": Macro("m m", "#1"),
    "mathchoice": Macro("m m m m", "{#2}"),
    "mathmakebox": Macro("o o m", "{#3}"),
    "scaleobj": Macro("m m", "{#2}"),
    "crampedclap": Macro("o m", r"\mathclap{#2}"),
    # Boxes, whose content is text
    **_define_macros("intertext shortintertext centerline leftline rightline", "m", r"\text{#1}"),
    "makebox": Macro("p o o m", r"\text{#4}"),
    "framebox": Macro("p o o m", r"\fbox{#4}"),
    "parbox": Macro("o o o m m", r"\text{#5}"),
    "scalebox": Macro("m o m", r"\text{#3}"),
    "resizebox": Macro("s m m m", r"\text{#4}"),
    "adjustbox": Macro("m m", r"\text{#2}"),
    "multirow": Macro("o m o m o m", r"\text{#6}"),
    "colorbox": Macro("o m m", r"\text{#3}"),
    "fcolorbox": Macro("o m m m", r"\fbox{#4}"),
    **_define_macros("shortstack makecell", "o m", r"\begin{tabular}{c}#2\end{tabular}"),
    "textsuperscript": Macro("m", r"\ensuremath{{}^{\text{#1}}}"),
    "textsubscript": Macro("m", r"\ensuremath{{}_{\text{#1}}}"),
    "enquote": Macro("s m", r"\text{“#2”}"),
    # Plain TeX
    "buildrel": Macro(r"\over m", r"\stackrel{#1}{#2}"),
    "root": Macro(r"\of m", r"\sqrt[#1]{#2}"),
    "matrix": Macro("m", r"\begin{matrix}#1\end{matrix}"),
    "pmatrix": Macro("m", r"\begin{pmatrix}#1\end{pmatrix}"),
    "cases": Macro("m", r"\begin{cases*}#1\end{cases*}"),
    "eqalign": Macro("m", r"\begin{aligned}#1\end{aligned}"),
    "displaylines": Macro("m", r"\begin{gathered}#1\end{gathered}"),
    "bordermatrix": Macro("m", r"\begin{bordermatrix}#1\end{bordermatrix}"),
    "skew": Macro("m"),
    # Constructions
    "sideset": Macro("m m m", r"\mathop{{}#1{#3}#2}\limits"),
    "prescript": Macro("m m m", "{}^{#1}_{#2}{#3}"),
    "tensor": Macro("s o m m", "{}#2{#3}#4"),
    "indices": Macro("s m", "#2"),
    "slashed": Macro("m", r"\not{#1}"),
    "cancelto": Macro("m m", r"\cancel{#2}^{#1}"),
    "accentset": Macro("m m", r"\overset{#1}{#2}"),
    "underaccent": Macro("m m", r"\underset{#1{}}{#2}"),
    "overunderset": Macro("m m m", r"\overset{#1}{\underset{#2}{#3}}"),
    "stackbin": Macro("o m m", r"\overset{#2}{#3}"),
    **_define_macros("vdotswithin shortvdotswithin", "s m", r"\vdots"),
    "ubar": Macro("m", r"\underline{#1}"),
    "mathbfcal": Macro("m", r"\boldsymbol{\mathcal{#1}}"),
    "mathbfscr": Macro("m", r"\boldsymbol{\mathscr{#1}}"),
    **_define_macros("mathsfbf mathbfsf mathbfss mathsfbfit mathsfbi", "m", r"\boldsymbol{\mathsf{#1}}"),
    **_define_macros("splitfrac splitdfrac", "m m", r"\begin{gathered}#1\\ #2\end{gathered}"),
    "hdotsfor": Macro("o m", r"\multicolumn{#2}{c}{\dots}"),
    "aas@@fstack": Macro("m", r".\!\!{}^{\mathrm{#1}}"),
    "ion": Macro("m m", r"\text{#1\,#2}"),
    "num": Macro("o m", r"\text{#2}"),
    "unit": Macro("o m", r"\mathrm{#2}"),
    # The physics package, and mathtools' usual paired delimiters
    "abs": _build_delimited_macro("|", "|"),
    "norm": _build_delimited_macro(r"\|", r"\|"),
    "pqty": _build_delimited_macro("(", ")"),
    "bqty": _build_delimited_macro("[", "]"),
    "Bqty": _build_delimited_macro(r"\{", r"\}"),
    "vqty": _build_delimited_macro("|", "|"),
    "eval": _build_delimited_macro(".", "|"),
    "comm": _build_delimited_macro("[", "]", "s m m", "#2,#3"),
    "acomm": _build_delimited_macro(r"\{", r"\}", "s m m", "#2,#3"),
    "mel": _build_delimited_macro(r"\langle", r"\rangle", "s m m m", r"#2\middle|#3\middle|#4"),
    "order": Macro("s m", r"\mathcal{O}\left(#2\right)"),
    "vb": Macro("s m", r"\mathbf{#2}"),
    "va": Macro("s m", r"\vec{\mathbf{#2}}"),
    "vu": Macro("s m", r"\hat{\mathbf{#2}}"),
    "qq": Macro("s m", r"\quad\text{#2}\quad"),
    "pmqty": Macro("m", r"\begin{pmatrix}#1\end{pmatrix}"),
    "bmqty": Macro("m", r"\begin{bmatrix}#1\end{bmatrix}"),
    "vmqty": Macro("m", r"\begin{vmatrix}#1\end{vmatrix}"),
}
