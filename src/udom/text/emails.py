"""E-mail addresses in an author block, and their assignment to authors."""

import re
from collections.abc import Iterable, Sequence

from udom.model import Author

# The local part may list several users, as in "{tern, gull}@bay.example".
_EMAIL = re.compile(r"(?:[{(\[]([^{}()\[\]@]+)[})\]] ?@ ?|(?<![\w.+-])([\w.+-]++)@)([\w-]+(?:\.[\w-]+)+)")
_USER = re.compile(r"[\w.+-]+")
_LABEL_OR_URL = re.compile(r"(?i)\be-?mails?(?: address(?:es)?)?\b:?|https?:?//\S+|www\.\S+")
_MIN_NAME_PART_LENGTH = 3  # A shorter part of a name occurs in unrelated addresses by chance.


def extract_emails(line: str) -> tuple[list[str], str]:
    """Return the e-mail addresses in `line`, and `line` without them, their labels and URLs."""
    emails = [
        f"{user}@{domain}"
        for users, single_user, domain in _EMAIL.findall(line)
        for user in _USER.findall(users or single_user)
    ]
    return emails, _LABEL_OR_URL.sub("", _EMAIL.sub("", line))


def assign_emails(emails: Sequence[str], adjacent_authors: Sequence[Author], all_authors: Sequence[Author]) -> None:
    """Set `email` on the authors who own `emails`, which are printed next to `adjacent_authors`.

    An address belongs to the one author whose name it contains. If there are as many addresses as adjacent authors,
    the remaining ones are assigned in order.
    """
    assigned_emails = {author.email for author in all_authors}
    unassigned = []
    for index, email in enumerate(emails):
        if email in assigned_emails:
            continue
        owners = _find_owners(email, adjacent_authors) or _find_owners(email, all_authors)
        if len(owners) == 1:
            owners[0].email = email
        else:
            unassigned.append(index)
    if len(emails) == len(adjacent_authors):
        for index in unassigned:
            adjacent_authors[index].email = adjacent_authors[index].email or emails[index]


def _find_owners(email: str, authors: Iterable[Author]) -> list[Author]:
    """Return the authors without an address whose initials, or a part of whose name, `email` has before its "@"."""
    user = email.partition("@")[0].lower()
    owners = []
    for author in authors:
        words = [] if author.email else re.findall(r"\w+", author.name.lower())
        initials = "".join(word[0] for word in words)
        if user == initials or any(word in user for word in words if len(word) >= _MIN_NAME_PART_LENGTH):
            owners.append(author)
    return owners
