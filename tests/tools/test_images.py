from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import PIL.Image
import pytest
from support import library as library_support

import udom
from udom.config import UsageError
from udom.store import RecordNotFoundError
from udom.tools.results import Image


def decode_to_grayscale(image):
    decoded = PIL.Image.open(BytesIO(image.data))
    assert decoded.size == (image.width, image.height) and decoded.get_format_mimetype() == image.media_type
    return decoded.convert("L")


def test_component_crop_matches_the_page_region(library):
    (box,) = library.component("sample", "eq:1").component.position.boxes
    crop, page = (
        decode_to_grayscale(library.image("sample", "Eq. (1)")),
        decode_to_grayscale(library.page_image("sample", 1, scale=2.5)),
    )
    page_region = page.crop([round(2.5 * edge) for edge in (box.x0 - 3, box.y0 - 3, box.x1 + 3, box.y1 + 3)])

    def sum_darkness(image):
        return sum(255 - level for level in image.tobytes())

    assert abs(crop.width - page_region.width) <= 2 and abs(crop.height - page_region.height) <= 2
    assert sum_darkness(crop) > 0 and sum_darkness(crop) == pytest.approx(sum_darkness(page_region), rel=0.03)
    assert library.image("sample", "Theorem 1").height > library.image("sample", "eq:2").height


def test_figure_image_is_its_file_unless_printed_is_set(library):
    figure = library.image("sample", "Figure 1")
    assert figure.data == library.store.load_file("sample", library.component("sample", "fig:1").component.images[0])
    assert library.image("sample", "Figure 1", printed=True).data != figure.data
    assert Image.model_validate_json(figure.model_dump_json()) == figure


def test_oversized_figure_is_downscaled(library, empty_library):
    PIL.Image.new("RGBA", (5000, 100), (0, 0, 0, 0)).save(stream := BytesIO(), "PNG")
    path = library.component("sample", "fig:1").component.images[0]
    library_support.store_document(empty_library, library.document("sample"), "wide", files={path: stream.getvalue()})
    downscaled = decode_to_grayscale(empty_library.image("wide", "fig:1"))
    assert downscaled.size == (2000, 40) and downscaled.getextrema() == (255, 255)


def test_pages_render_concurrently(library):
    sizes = library.page_sizes("sample")
    with ThreadPoolExecutor(4) as threads:
        images = list(threads.map(lambda page: library.page_image("sample", page, scale=1), [1, 2] * 4))
    assert len({image.data for image in images}) == 2
    assert images[0].width == pytest.approx(sizes[0].width, abs=1)
    assert library.image("sample", "page 2").data == library.page_image("sample", 2).data


def test_rendering_errors_name_their_cause(library, empty_library):
    with pytest.raises(RecordNotFoundError, match=r"its pages are 1 to \d"):
        library.page_image("sample", 99)
    with pytest.raises(RecordNotFoundError, match="without a PDF"):
        library.image("mosses", "eq:1")
    with pytest.raises(UsageError, match="scale"):
        library.page_image("sample", 1, scale=float("nan"))
    with pytest.raises(UsageError, match="part"):
        library.image("sample", "eq:1", part=2)
    library_support.store_document(empty_library, library.document("sample"), "torn", pdf=b"%PDF-1.7 and no more")
    with pytest.raises(udom.UdomError, match="rendering an image of torn failed"):
        empty_library.image("torn", "eq:1")
