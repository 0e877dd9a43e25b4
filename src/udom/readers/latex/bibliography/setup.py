"""A paper's citation style, derived from its class, packages and settings."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from udom.readers.latex.bibliography import conventions
from udom.readers.latex.bibliography.tex import parse_key_values

# Argument signatures: "o" is optional, "m" mandatory.
SETUP_COMMANDS = {
    "bibliographystyle": "m",
    "biboptions": "m",
    "bibpunct": "ommmmmm",
    "citestyle": "m",
    "defcitealias": "mm",
    "ExecuteBibliographyOptions": "om",
    "setcitestyle": "m",
}


@dataclass(frozen=True)
class CitationStyle:
    """The punctuation (as TeX) and behavior of citations. The defaults are those of standard LaTeX."""

    system: Literal["latex", "natbib", "biblatex"] = "latex"
    dialect: str = ""  # the package whose command meanings apply, if not `system`
    author_year: bool = False
    raised: bool = False
    open: str = "["
    close: str = "]"
    separator: str = ","
    before_year: str = ","
    between_years: str = ","
    before_note: str = ", "
    sort: bool = False
    compress: bool = False
    bracket_each: bool = False
    long_names_first: bool = False
    group_by_author: bool = True
    whole_years: bool = False  # "2017a, 2017b" rather than "2017a,b"
    ampersand_aside: bool = False  # "(Abel & Zhou, 2017)" but "Abel and Zhou (2017)"
    marker: str = "[%s]"


class CitationSetup:
    """A collector of citation settings. It receives every class, package and setting, and ignores unrelated ones."""

    def __init__(self) -> None:
        self.bibliography_style: str | None = None
        self.aliases: dict[str, str] = {}
        self.biblatex_options: dict[str, str] = {}
        self.merged_keys: set[str] = set()  # keys cited with a star, whose entries join the previous one
        self.amsrefs_options: list[str] = []
        self._style = CitationStyle()
        self._loaded_packages: list[str] = []
        self._class_options: list[str] = []
        self._passed_options: dict[str, list[str]] = {}
        # natbib takes its punctuation from the bibliography style, unless the paper sets any itself.
        self._follows_bibliography_style = True

    @property
    def style(self) -> CitationStyle:
        if self._style.system == "biblatex":
            return replace(self._style, **conventions.get_biblatex_overrides(self.biblatex_options))
        if self._style.system == "natbib" and self._follows_bibliography_style:
            return replace(self._style, **conventions.NATBIB_STYLES.get(self.bibliography_style or "", {}))
        return self._style

    def pass_options(self, name: str, options: Sequence[str]) -> None:
        self._passed_options.setdefault(name, []).extend(options)

    def load_package(self, name: str, options: Sequence[str]) -> None:
        """Apply the citation settings of the class or package `name`. The class must be loaded first."""
        name = name.rpartition("/")[2].strip()
        parsed_options = parse_key_values(",".join([*self._passed_options.pop(name, ()), *options]))
        option_names = [option for option, _ in parsed_options]
        if name in self._loaded_packages:
            # Options in the class's code override those assumed in `VENUES`.
            self._apply_natbib_options(option_names if name == "natbib" else [])
            return
        if not self._loaded_packages:
            self._class_options = option_names
        self._loaded_packages.append(name)
        if name == "natbib":
            self._load_natbib([*self._class_options, *option_names])
        elif name == "biblatex":
            self._update_style({"system": "biblatex"})
            self.biblatex_options |= dict(parsed_options)
        elif name == "amsrefs":
            self.amsrefs_options = option_names
        elif name in ("cite", "overcite") and self._style.system == "latex":
            self._load_cite_package(option_names if name == "cite" else [*option_names, "super"])
        for venue in conventions.VENUES:
            if re.fullmatch(venue.name_pattern, name, re.I) and (
                not venue.required_options or set(venue.required_options.split()) & {*option_names}
            ):
                if venue.natbib_options is not None and "natbib" not in self._loaded_packages:
                    self.load_package("natbib", venue.natbib_options.split())
                self._update_style(venue.style or {})
                self._follows_bibliography_style &= "open" not in (venue.style or {})
                self.bibliography_style = venue.bibliography_style or self.bibliography_style

    def apply_command(self, name: str, args: Sequence[str]) -> None:
        """Apply the command `name` from `SETUP_COMMANDS`. An omitted optional argument in `args` is ""."""
        match name, args:
            case "bibliographystyle", [style]:
                self.bibliography_style = style.strip()
            case "defcitealias", [key, alias]:
                self.aliases[key.strip()] = alias
            case "ExecuteBibliographyOptions", [_, options]:
                self.biblatex_options |= dict(parse_key_values(options))
            case "biboptions", [options]:
                self._apply_natbib_options([option for option, _ in parse_key_values(options)])
            case "citestyle", [style]:
                self._set_explicit_punctuation(conventions.NATBIB_STYLES.get(style.strip(), {}))
            case "bibpunct", [note, opening, closing, separator, mode, before_year, between_years]:
                overrides = conventions.convert_bibpunct(
                    opening, closing, separator, mode.strip(), before_year, between_years
                )
                self._set_explicit_punctuation({**overrides, "before_note": note or ", "})
            case "setcitestyle", [options]:
                for option, value in parse_key_values(options):
                    field = conventions.NATBIB_SETTINGS.get(option)
                    self._set_explicit_punctuation(
                        {field: value} if field else conventions.NATBIB_KEYWORDS.get(option, {})
                    )

    def _load_natbib(self, options: Sequence[str]) -> None:
        self._style = CitationStyle(system="natbib", marker=self._style.marker, **conventions.AUTHOR_YEAR)
        self._apply_natbib_options([*options, "sort"] if "cite" in self._loaded_packages else options)

    def _apply_natbib_options(self, options: Sequence[str]) -> None:
        for option, overrides in conventions.NATBIB_OPTIONS.items():
            if option in options:
                self._update_style(overrides)
                if overrides.keys() & {"open", "separator"}:
                    self._follows_bibliography_style = option == "authoryear"

    def _load_cite_package(self, options: Sequence[str]) -> None:
        self._update_style({"sort": "nosort" not in options, "compress": "nocompress" not in options})
        if {"super", "superscript"} & {*options}:
            self._update_style({"raised": True, "open": "", "close": ""})
        elif self._loaded_packages[0].lower().startswith("ieee"):
            self._update_style({"bracket_each": True})

    def _set_explicit_punctuation(self, overrides: Mapping[str, Any]) -> None:
        self._follows_bibliography_style = False
        self._update_style(overrides)

    def _update_style(self, overrides: Mapping[str, Any]) -> None:
        self._style = replace(self._style, **overrides)
