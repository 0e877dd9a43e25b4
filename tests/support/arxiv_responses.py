"""Factories for responses of arXiv's Atom API and OAI-PMH service."""


def build_feed(*paper_ids, total=None, day="2024-01-02"):
    entries = "".join(
        f"<entry><id>http://arxiv.org/abs/{paper_id}</id><title>Moss growth</title><published>"
        f"{day}T03:04:05Z</published>"
        '<category term="q-bio.PE"/><author><name>The Moss Survey</name></author></entry>'
        for paper_id in paper_ids
    )
    return (
        '<?xml version="1.0"?><feed xmlns="http://www.w3.org/2005/Atom" xmlns:o="http://a9.com/-/spec/opensearch/1.1/">'
        f"<o:totalResults>{len(paper_ids) if total is None else total}</o:totalResults>{entries}</feed>"
    ).encode()


def build_record(*source_types):
    """Build an arXivRaw record with one version for each source type. "I" marks a withdrawal."""
    versions = "".join(
        f'<version version="v{number}"><source_type>{flags}</source_type></version>'
        for number, flags in enumerate(source_types, 1)
    )
    return (
        f'<?xml version="1.0"?><OAI-PMH xmlns="x">{versions}<comments>Lemma 2\n is false</comments></OAI-PMH>'.encode()
    )
