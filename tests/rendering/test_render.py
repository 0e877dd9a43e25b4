from io import BytesIO

import pytest
from PIL import Image

from udom.model import Box, Figure, Subfigure
from udom.rendering.figures import render_figures

RED, BLUE = (255, 0, 0), (0, 0, 255)
FIGURE_BOX = Box(page=1, x0=20, y0=10, x1=100, y1=50)
SVG_TEMPLATE = '<svg xmlns="http://www.w3.org/2000/svg" xmlns:x="http://www.w3.org/1999/xlink">{}</svg>'


def encode_raster(image_format, size=(40, 20), color=BLUE, mode="RGB"):
    stream = BytesIO()
    Image.new(mode, size, color).save(stream, image_format)
    return stream.getvalue()


def build_pdf(content_stream, page_count=1, page_attributes=""):
    """Build a PDF whose pages of 200 by 100 points draw `content_stream`.

    It has no cross-reference table; PDFium rebuilds that.
    """
    kids = " ".join(f"{4 + n} 0 R" for n in range(page_count))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {page_count}>>"]
    objects.append(f"<</Length {len(content_stream)}>>stream\n{content_stream}\nendstream")
    objects += [f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 100]/Contents 3 0 R{page_attributes}>>"] * page_count
    body = "".join(f"{n} 0 obj\n{text}\nendobj\n" for n, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


PAPER_PDF = build_pdf("1 0 0 rg 20 50 80 40 re f 0 1 0 rg 20 10 80 20 re f")  # red in FIGURE_BOX, green below it
BLUE_RECTANGLE = "0 0 1 rg 10 10 50 25 re f"


def build_figure(id="fig:1", **fields):
    return Figure(id=id, source="latex", label="Figure 1", **fields)


def render_single_image(figure, assets=None, pdf=None):
    files, _ = render_figures([figure], assets or {}, pdf)
    [path] = figure.images
    return Image.open(BytesIO(files[path])).convert("RGB")


def get_center_pixel(image):
    return image.getpixel((image.width // 2, image.height // 2))


@pytest.mark.parametrize(("kind", "suffix"), [("PNG", "png"), ("JPEG", "jpg"), ("GIF", "gif"), ("WEBP", "webp")])
def test_browser_format_is_copied_with_the_suffix_of_its_content(kind, suffix):
    data, target_figure = encode_raster(kind), build_figure(images=["plot.eps"], artwork=FIGURE_BOX)
    assert render_figures([target_figure], {"plot.eps": data}, PAPER_PDF) == ({f"figures/fig-1.{suffix}": data}, [])
    assert target_figure.images == [f"figures/fig-1.{suffix}"]


@pytest.mark.parametrize(
    "data", [encode_raster("TIFF"), encode_raster("BMP"), build_pdf(BLUE_RECTANGLE)], ids=["tiff", "bmp", "pdf"]
)
def test_other_files_become_png(data):
    target_figure = build_figure(images=["a"])
    assert get_center_pixel(render_single_image(target_figure, {"a": data})) == BLUE
    assert target_figure.images == ["figures/fig-1.png"]


def test_16_bit_levels_are_rescaled():
    image, stream = Image.new("I;16", (3, 1), 1000), BytesIO()
    image.putpixel((2, 0), 5000)
    image.save(stream, "TIFF")
    result = render_single_image(build_figure(images=["a"]), {"a": stream.getvalue()})
    assert result.getpixel((0, 0)) == (0, 0, 0)
    assert result.getpixel((2, 0))[0] > 250


def test_crop_contains_only_the_figure_box():
    image = render_single_image(build_figure(artwork=FIGURE_BOX), pdf=PAPER_PDF)
    assert {color for _, color in image.getcolors()} == {RED, (255, 255, 255)}
    assert image.size == (216, 116)


def test_crop_follows_page_rotation():
    rotated_pdf = build_pdf("1 0 0 rg 20 50 80 40 re f", page_attributes="/Rotate 90")
    assert render_single_image(
        build_figure(artwork=Box(page=1, x0=50, y0=20, x1=90, y1=100)), pdf=rotated_pdf
    ).size == (116, 216)


@pytest.mark.parametrize(
    "data",
    [
        b"%!PS-Adobe-3.0 EPSF-3.0",
        b"%PDF-1.4 and no more",
        b"",
        encode_raster("PNG")[:60],
        encode_raster("PNG", (10_000, 10_000), 0, "1"),
        build_pdf(""),
    ],
    ids=["eps", "bad pdf", "empty", "cut png", "bomb", "blank"],
)
def test_unusable_file_falls_back_to_the_pdf_crop(data):
    assert (
        get_center_pixel(render_single_image(build_figure(images=["a"], artwork=FIGURE_BOX), {"a": data}, PAPER_PDF))
        == RED
    )


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ("width=3cm, trim=10 0 0 5, clip", (30, 15)),
        ("trim={0 0 0.25in 0},clip=true", (22, 20)),
        ("trim=-9 0 0 0,clip", (40, 20)),
        ("trim=10 0 0 5", (40, 20)),
        ("viewport=0 0 10 5,clip", (10, 5)),
        ("angle=-90", (20, 40)),
    ],
)
def test_crop_options_apply_to_a_raster_file(options, size):
    name = f"a.png#graphics:{options}"
    assert render_single_image(build_figure(images=[name]), {name: encode_raster("PNG")}).size == size


def test_crop_options_apply_to_a_pdf_file():
    name = "a.pdf#graphics:trim=0 40 0 0,clip,angle=90"
    image = render_single_image(build_figure(images=[name]), {name: PAPER_PDF})
    assert (0, 255, 0) not in {color for _, color in image.getcolors()}
    assert image.height > 1.8 * image.width


@pytest.mark.parametrize(("options", "color"), [("page=2", BLUE), ("page=3", RED), (r"trim=.1\width 0 0 0,clip", RED)])
def test_unsupported_crop_options_fall_back_to_the_pdf_crop(options, color):
    name = f"a.pdf#graphics:{options}"
    assert (
        get_center_pixel(
            render_single_image(
                build_figure(images=[name], artwork=FIGURE_BOX),
                {name: build_pdf(BLUE_RECTANGLE, page_count=2)},
                PAPER_PDF,
            )
        )
        == color
    )


def test_subfigures_keep_separate_files():
    target_figure = build_figure(images=["a", "b"], subfigures=[Subfigure(images=["a"]), Subfigure(images=["b"])])
    render_figures([target_figure], {"a": encode_raster("PNG"), "b": encode_raster("JPEG")}, None)
    assert target_figure.images == ["figures/fig-1-1.png", "figures/fig-1-2.jpg"]
    assert [panel.images for panel in target_figure.subfigures] == [["figures/fig-1-1.png"], ["figures/fig-1-2.jpg"]]


@pytest.mark.parametrize("second", [[], ["absent"]])
def test_figure_with_a_missing_subfigure_file_is_cropped_from_the_pdf(second):
    target_figure = build_figure(
        images=["a", *second], subfigures=[Subfigure(images=["a"]), Subfigure(images=second)], artwork=FIGURE_BOX
    )
    assert get_center_pixel(render_single_image(target_figure, {"a": encode_raster("PNG")}, PAPER_PDF)) == RED
    assert [panel.images for panel in target_figure.subfigures] == [[], []]


def test_without_pdf_existing_images_are_kept_and_missing_ones_reported():
    target_figure = build_figure(images=["a", "absent"])
    _, [diagnostic] = render_figures([target_figure], {"a": encode_raster("PNG")}, None)
    assert target_figure.images == ["figures/fig-1.png"]
    assert "lacks some of its images: no usable file for 'absent'" in diagnostic.message


@pytest.mark.parametrize(
    ("artwork", "pdf"),
    [
        (None, PAPER_PDF),
        (FIGURE_BOX, None),
        (FIGURE_BOX, b"not a PDF"),
        (Box(page=2, x0=0, y0=0, x1=9, y1=9), PAPER_PDF),
        (Box(page=1, x0=150, y0=10, x1=190, y1=50), PAPER_PDF),
        (Box(page=1, x0=500, y0=10, x1=600, y1=50), PAPER_PDF),
    ],
)
def test_missing_image_does_not_affect_other_figures(artwork, pdf):
    missing, intact = (
        build_figure(images=["https://example.org/x1.png"], artwork=artwork),
        build_figure("fig:2", images=["a"]),
    )
    files, [diagnostic] = render_figures([missing, intact], {"a": encode_raster("PNG")}, pdf)
    assert (diagnostic.code, diagnostic.component, missing.images) == ("image_missing", "fig:1", [])
    assert list(files) == intact.images == ["figures/fig-2.png"]


def test_file_names_are_safe_and_distinct():
    ids = ["fig:A.1", "fig:a-1", "fig:../..", "sec:2:fig1"]
    assets = {id: encode_raster("PNG", color=(n, 0, 0)) for n, id in enumerate(ids)}
    files, _ = render_figures([build_figure(id, images=[id]) for id in ids], assets, None)
    assert list(files) == [f"figures/{stem}.png" for stem in ("fig-a-1", "fig-a-1_2", "fig", "fig-sec-2-fig1")]


def test_rendering_is_deterministic():
    first, second = (render_figures([build_figure(artwork=FIGURE_BOX)], {}, PAPER_PDF)[0] for _ in range(2))
    assert first == second != {}


def test_static_svg_is_accepted():
    svg = SVG_TEMPLATE.format('<path id="a" d="M0 0h9" clip-path="url(#b)"/><use x:href="#a"/>').encode()
    assert render_figures([build_figure(images=["a"])], {"a": svg}, None) == ({"figures/fig-1.svg": svg}, [])


@pytest.mark.parametrize(
    "content",
    [
        "<script>run()</script>",
        '<g onload="run()"/>',
        '<a x:href="javascript:run()"/>',
        '<image href="https://example.org/a.png"/>',
        "<foreignObject/>",
        '<set attributeName="href" to="javascript:run()"/>',
        "<style>@import 'https://example.org/a.css';</style>",
    ],
)
def test_svg_with_scripts_or_external_references_is_rejected(content):
    assert render_figures([build_figure(images=["a"])], {"a": SVG_TEMPLATE.format(content).encode()}, None)[0] == {}
