"""Messages about papers that were withdrawn from arXiv, where a withdrawal is a new version without files."""

from typing import TYPE_CHECKING

from udom.errors import UnreadableSourceError
from udom.text.display import truncate_text
from udom.text.identifiers.arxiv import ArxivId

if TYPE_CHECKING:
    from udom.sources.arxiv.metadata import OaiRecord

_MAX_COMMENT_LENGTH = 300


class WithdrawnError(UnreadableSourceError):
    """The requested version is a withdrawal notice. The message names the latest version that has files."""

    def __init__(self, notice: ArxivId, record: OaiRecord) -> None:
        self.notice = notice
        self.is_reinstated = record.latest_version not in record.withdrawals
        message = f"{notice} is a withdrawal notice" if self.is_reinstated else describe_withdrawal(record)
        if versions := set(range(1, (record.latest_version or 0) + 1)) - record.withdrawals:
            purpose = "the reinstated paper" if self.is_reinstated else "the last version before that"
            message += f"; request {ArxivId(notice.id, max(versions))} for {purpose}"
        super().__init__("withdrawn", message)


def describe_withdrawal(record: OaiRecord) -> str:
    """Name the withdrawing version of `record`, with the submitter's comment, which usually gives the reason."""
    comment = f' ("{truncate_text(record.comments, _MAX_COMMENT_LENGTH)}")' if record.comments else ""
    return f"the paper was withdrawn from arXiv in version {record.latest_version}{comment}"
