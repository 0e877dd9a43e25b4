"""The entry templates of each family of bibliography styles.

In a template, `$name` is a field, and text between `<` and `>` is output only if all its fields are non-empty. `$where`
is the source of a thesis, report or other standalone work. `$page` is the first of `$pages`.
"""

from typing import NamedTuple


class EntryLayout(NamedTuple):
    article: str
    contribution: str  # in proceedings or a collection
    other: str
    links: str = ""
    name_template: str = "{first} {family}"
    last_separator: str = ", and "
    sentence_case: bool = True
    end: str = "."


INITIALS = "{initials} {family}"
INVERTED = "{family}, {initials}"
DOI_AND_URL = r"<. doi: $doi><. URL $url>"

PLAIN = EntryLayout(
    r"$names. $title. \emph{$journal}<, $volume><($number)><:$pages>,< $month> $year",
    r"$names. $title. In< $editors, editors,> \emph{$booktitle}<, volume $volume>< of \emph{$series}>"
    r"<, pages $pages><, $address>,< $month> $year<. $organization><. $publisher>",
    r"$names. $title<. $where><, $address>,< $month> $year",
)
APA = EntryLayout(
    r"$names< ($year)>. $title. \emph{$journal}<, $volume><($number)><:$pages>",
    r"$names< ($year)>. $title. In< $editors, editors,> \emph{$booktitle}<, pages $pages><, $address><. $publisher>",
    r"$names< ($year)>. $title<. $where><, $address>",
    name_template=INVERTED,
)
ACL = EntryLayout(
    r"$names. $year. $title. \emph{$journal}<, $volume><($number)><:$pages>",
    r"$names. $year. $title. In \emph{$booktitle}<, pages $pages><, $address><. $publisher>",
    r"$names. $year. $title<. $where><, $address><, arXiv:$eprint>",
)
ACM = EntryLayout(
    r"$names. $year. $title. \emph{$journal}< $volume><, $number>< ($year)><, $pages>",
    r"$names. $year. $title. In \emph{$booktitle}<. $publisher><, $address><, $pages>",
    r"$names. $year. $title<. $where><, $address>",
    r"<. arXiv:$eprint><. $doi_url><. $url>",
    sentence_case=False,
)
AMS = EntryLayout(
    r"$names, \emph{$title}, $journal< \textbf{$volume}>< ($year)><, no. $number><, $pages>",
    r"$names, \emph{$title}, $booktitle< ($address)><, $publisher>, $year<, pp. $pages>",
    r"$names, \emph{$title}<, $where><, $address>, $year",
)
IEEE = EntryLayout(
    r"$names, ``$title,'' \emph{$journal}<, vol. $volume><, no. $number><, pp. $pages>,< $month> $year",
    r"$names, ``$title,'' in \emph{$booktitle}<, vol. $volume><. $publisher>, $year<, pp. $pages>",
    r"$names, ``$title,''< $where,>< $address,> $year",
    r"<. [Online]. Available: $url>",
    INITIALS,
)
LNCS = EntryLayout(
    r"$names: $title. $journal< \textbf{$volume}><($number)><, $pages>< ($year)>",
    r"$names: $title. In:< $editors (eds.)> $booktitle<. vol. $volume><, pp. $pages><. $publisher><, $address>"
    r"< ($year)>",
    r"$names: $title<. $where><, $address>< ($year)>",
    r"<. $doi_url><, $url>",
    "{family}, {tight_initials}",
    ", ",
    end="",
)
ELSEVIER = EntryLayout(
    r"$names, $title, $journal< $volume>< ($number)>< ($year)>< $pages>",
    r"$names, $title, in: $booktitle<, $publisher><, $address>, $year<, pp. $pages>",
    r"$names, $title<, $where><, $address>< ($year)>",
    r"<. arXiv:$eprint><. doi:$doi><. URL $url>",
    INITIALS,
    ", ",
)
HARVARD = EntryLayout(
    r"$names, $year. $title. $journal< $volume><, $pages>",
    r"$names, $year. $title, in: $booktitle<, $publisher><, $address><. pp. $pages>",
    r"$names, $year. $title<. $where><, $address>",
    r"<. URL: $url><. doi:$doi><, arXiv:$eprint>",
    "{family}, {tight_initials}",
    ", ",
)
APS = EntryLayout(
    r"$names, $title, $journal< \textbf{$volume}><, $page>< ($year)>",
    r"$names, $title, in \emph{$booktitle}< ($year)>< pp. $pages>",
    r"$names, $title<, $where>< ($year)>",
    r"<, arXiv:$eprint>",
    INITIALS,
)
APS_UNTITLED = APS._replace(
    article=APS.article.replace(" $title,", ""), contribution=APS.contribution.replace(" $title,", "")
)
JHEP = EntryLayout(
    r"$names, \emph{$title}, \emph{$journal}< \textbf{$volume}>< ($year)>< $page>",
    r"$names, \emph{$title}, in \emph{$booktitle}<, pp. $pages>, $year",
    r"$names, \emph{$title}<, $where>< ($year)>",
    r"< [arXiv:$eprint]>",
    INITIALS,
    " and ",
)
IOP = EntryLayout(
    r"$names $year \emph{$journal}< \textbf{$volume}>< $pages>",
    r"$names $year $title \emph{$booktitle}< ($publisher)>< pp $pages>",
    r"$names $year $title< ($where)>",
    r"< (\emph{Preprint} $eprint)>",
    "{family} {bare_initials}",
    " and ",
    end="",
)
AAS = EntryLayout(
    r"$names $year, $journal<, $volume><, $page>",
    r"$names $year, in $booktitle< ($publisher)><, $pages>",
    r"$names $year, $title< ($where)><, arXiv:$eprint>",
    r"<, doi: $doi>",
    INVERTED,
    r", \& ",
    sentence_case=False,
    end="",
)
MNRAS = AAS._replace(
    article=r"$names, $year, $journal<, $volume><, $page>",
    contribution=r"$names, $year, in $booktitle<. $publisher><, $address><, pp $pages>",
    other=r"$names, $year, $title<. $where>< (arXiv:$eprint)>",
    links="",
    name_template="{family} {initials}",
    last_separator=", ",
)
NATURE = EntryLayout(
    r"$names. $title. \emph{$journal}< \textbf{$volume}><, $pages>< ($year)>",
    r"$names. $title. In \emph{$booktitle}<, $pages>< ($year)>",
    r"$names. $title<. $where>< ($year)>",
    r"<. URL $url>",
    INVERTED,
    r" \& ",
)
VANCOUVER = EntryLayout(
    r"$names. $title. $journal. $year<;$volume><($number)><:$pages>",
    r"$names. $title. In: $booktitle<. $publisher>; $year<. p. $pages>",
    r"$names. $title<. $where>; $year",
    r"<. Available from: $url>",
    "{family} {joined_initials}",
    ", ",
    sentence_case=False,
)
BIBLATEX = EntryLayout(
    r"$names. ``$title''<. In: \emph{$journal}>< $volume><.$number>< ($year)><, pp. $pages>",
    r"$names. ``$title''. In: \emph{$booktitle}<. Ed. by $editors><. Vol. $volume><. $series>.< $address:>"
    r"< $publisher,> $year<, pp. $pages>",
    r"$names. \emph{$title}<. $where><, $address>, $year",
    r"<. doi: $doi><. arXiv: $eprint><. url: $url>",
    sentence_case=False,
)
BIBLATEX_YEAR = BIBLATEX._replace(
    article=r"$names< ($year)>. ``$title''<. In: \emph{$journal}>< $volume><.$number><, pp. $pages>",
    contribution=r"$names< ($year)>. ``$title''. In: \emph{$booktitle}<. Ed. by $editors><. $publisher><, pp. $pages>",
    other=r"$names< ($year)>. \emph{$title}<. $where><, $address>",
    name_template="{family}, {first}",
)
