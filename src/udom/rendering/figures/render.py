"""Selection of each figure's images, and naming of their files."""

import re
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import cache

from udom.model import Component, Diagnostic, Figure
from udom.rendering.figures.crop_options import OPTIONS_SEPARATOR, CropOptions, parse_crop_options
from udom.rendering.figures.images import EncodedImage, convert_raster_image
from udom.rendering.figures.pages import PdfFigureCropper, render_pdf_figure
from udom.rendering.figures.svg import sanitize_svg

FIGURE_DIRECTORY = "figures"
MAX_STEM_LENGTH = 60  # characters, so that paths stay under Windows' limit
MAX_PDF_HEADER_OFFSET = 1024  # bytes that may precede a PDF's header


def render_figures(
    components: Sequence[Component], assets: Mapping[str, bytes], pdf: bytes | None
) -> tuple[dict[str, bytes], list[Diagnostic]]:
    """Build the image files of all figures, and replace each figure's `images` with their paths.

    Return the files by path, and a diagnostic for each figure with a missing image.
    """

    @cache
    def load_image(name: str) -> EncodedImage | None:
        return _convert_image_file(assets[name], parse_crop_options(name)) if name in assets else None

    figure_files = _FigureFiles()
    diagnostics = []
    with closing(PdfFigureCropper(pdf)) as cropper:
        for figure in (component for component in components if isinstance(component, Figure)):
            names = list(dict.fromkeys([*figure.images, *(n for panel in figure.subfigures for n in panel.images)]))
            has_files = bool(names) and all(panel.images for panel in figure.subfigures)
            is_complete = has_files and all(name in assets for name in names) and all(map(load_image, names))
            if not is_complete or any(image.is_fallback for image in filter(None, map(load_image, names))):
                cropped_image = cropper.crop_figure(figure.artwork)
                if cropped_image:
                    _assign_image_paths(figure, {"": figure_files.add_image(figure.id, cropped_image)})
                    continue
            images = {name: image for name in names if (image := load_image(name))}
            stems = [figure.id] if len(images) == 1 else [f"{figure.id}-{n}" for n in range(1, len(images) + 1)]
            _assign_image_paths(
                figure,
                {name: figure_files.add_image(stem, images[name]) for name, stem in zip(images, stems, strict=True)},
            )
            if not is_complete:
                message = _describe_missing_images(
                    figure, [name for name in names if name not in images], pdf is not None
                )
                diagnostics.append(Diagnostic(code="image_missing", message=message, component=figure.id))
    return figure_files.files, diagnostics


def _convert_image_file(data: bytes, crop_options: CropOptions) -> EncodedImage | None:
    """Convert a raster, PDF or SVG file to an image that browsers display, or return None."""
    image = convert_raster_image(data, crop_options)
    if image is None:
        image = (
            render_pdf_figure(data, crop_options) if b"%PDF-" in data[:MAX_PDF_HEADER_OFFSET] else sanitize_svg(data)
        )
    return image._replace(is_fallback=True) if image and not crop_options.is_supported else image


def _assign_image_paths(figure: Figure, paths: dict[str, str]) -> None:
    """Set the `images` of `figure` and its subfigures from `paths`, a map from asset name to file path."""
    figure.images = list(dict.fromkeys(paths.values()))
    for panel in figure.subfigures:
        panel.images = [paths[name] for name in panel.images if name and name in paths]


def _describe_missing_images(figure: Figure, unusable_names: list[str], has_pdf: bool) -> str:
    problem = "lacks some of its images" if figure.images else "has no image"
    file_reason = (
        f"no usable file for {unusable_names[0].partition(OPTIONS_SEPARATOR)[0][:MAX_STEM_LENGTH]!r}"
        if unusable_names
        else "the source has no file for it"
    )
    pdf_reason = "its image was not found in the PDF" if has_pdf else "there is no PDF to crop it from"
    return f"{figure.label or 'A figure'} {problem}: {file_reason}, and {pdf_reason}"


class _FigureFiles:
    """The figure files of a paper, by path.

    Names are lowercase ASCII, so they are valid and distinct on every file system.
    """

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self._path_by_content: dict[bytes, str] = {}

    def add_image(self, identifier: str, image: EncodedImage) -> str:
        """Add `image` under a unique path derived from `identifier`, and return the path.

        Identical images share one file.
        """
        if image.data not in self._path_by_content:
            stem = re.sub("[^a-z0-9]+", "-", f"fig-{identifier.lower().removeprefix('fig')}")[:MAX_STEM_LENGTH].rstrip(
                "-"
            )
            path, copy_number = f"{FIGURE_DIRECTORY}/{stem}.{image.suffix}", 1
            while path in self.files:
                copy_number += 1
                path = f"{FIGURE_DIRECTORY}/{stem}_{copy_number}.{image.suffix}"
            self.files[path], self._path_by_content[image.data] = image.data, path
        return self._path_by_content[image.data]
