"""Input resolution without a process pool."""

from udom.conversion.engines import select_main_files
from udom.conversion.source_pairing import has_rejected_source
from udom.sources.inputs import InputResolver
from udom.sources.local.discovery import DiscoveryContext
from udom.sources.local.pdf_probe import probe_pdf


def find_papers(inputs):
    context = DiscoveryContext(
        select_main_files, probe_pdf, lambda paper: has_rejected_source(paper.load_sources(paper.locations))
    )
    return list(InputResolver(inputs, context))
