"""A builder for small test PDFs. Every glyph is half an em wide, so positions are easy to compute."""

from udom.readers.pdf import read_pdf

FONTS = {
    "roman": "Serif-Regular",
    "bold": "Serif-Bold",
    "italic": "Serif-Italic",
    "mono": "Plain-Mono",
    "math": "CMMI10",
    "symbols": "CMSY10",
}
TEXT_LEFT, TEXT_RIGHT, PAGE_HEIGHT = 100, 400, 800
# Lines of exactly 60 characters, which fill the width from TEXT_LEFT to TEXT_RIGHT in a 10 pt font.
FULL_WIDTH_LINES = [
    "The river brings mud to the marsh and the tide takes it away",
    "again, so that the height of the ground changes from year to",
    "year in a way that we have measured with rods at forty sites",
]


class PageBuilder:
    """Builds the content stream of one page. `y` is the current baseline, measured from the top."""

    def __init__(self, rotation_degrees=0):
        self.commands = []
        self.rotation_degrees = rotation_degrees
        self.y = 100

    def draw_text(self, x, y, text, font="roman", size=10, direction=(1, 0)):
        """Draw `text` with its baseline starting at (`x`, `y`), and return the x where it ends."""
        dx, dy = direction
        hex_text = text.encode("cp1252").hex()
        self.commands.append(f"BT /{font} {size} Tf {dx} {dy} {-dy} {dx} {x} {PAGE_HEIGHT - y} Tm <{hex_text}> Tj ET")
        return x + len(text) * size / 2

    def add_line(self, *parts, x=TEXT_LEFT, size=10, space_before=0):
        """Add a line below the last one. Each part is a string, or a tuple of text, font and optional script rise."""
        self.y += 1.2 * size + space_before
        for part in parts:
            text, font, rise = (*part, 0)[:3] if isinstance(part, tuple) else (part, "roman", 0)
            x = self.draw_text(x, self.y - rise, text, font, size * (0.7 if rise else 1))
        return self

    def add_paragraph(self, last_line="and more.", space_before=6, x=TEXT_LEFT):
        """Add a paragraph of three full-width lines followed by `last_line`."""
        for index, text in enumerate((*FULL_WIDTH_LINES, last_line)):
            self.add_line(text, x=x, space_before=0 if index else space_before)
        return self

    def add_table_row(self, cells, xs=(120, 220, 320), space_before=1):
        """Add a table row whose `cells` start at the x coordinates `xs`."""
        self.y += 12 + space_before
        for x, text in zip(xs, cells, strict=False):
            self.draw_text(x, self.y, text)
        return self

    def add_rule(self, x0=110, x1=390, y=None):
        """Draw a horizontal rule at `y`, or by default just below the last line."""
        if y is None:
            self.y += 4
        self.commands.append(f"{x0} {PAGE_HEIGHT - (y or self.y)} {x1 - x0} 0.4 re f")
        return self

    def add_image(self, x0=150, x1=350, height=100):
        """Add a raster image below the last line."""
        top, self.y = self.y + 15, self.y + 15 + height
        self.commands.append(f"q {x1 - x0} 0 0 {height} {x0} {PAGE_HEIGHT - top - height} cm /picture Do Q")
        return self


def _format_stream_object(entries, content):
    return f"<< {entries} /Length {len(content)} >>\nstream\n{content}\nendstream"


def build_pdf(*pages, trailer=""):
    """Return the bytes of a PDF that contains `pages`."""
    widths = " ".join(["500"] * 256)
    fonts = " ".join(
        f"/{key} << /Type /Font /Subtype /Type1 /BaseFont /{name} /Encoding /WinAnsiEncoding /FirstChar 0"
        f" /LastChar 255 /Widths [{widths}] /FontDescriptor << /Type /FontDescriptor /FontName /{name} /Flags 32 >> >>"
        for key, name in FONTS.items()
    )
    image_entries = "/Subtype /Image /Width 1 /Height 1 /ColorSpace /DeviceGray /BitsPerComponent 8"
    kids = " ".join(f"{5 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        f"<< /Font << {fonts} >> /XObject << /picture 4 0 R >> >>",
        _format_stream_object(image_entries, "A"),
    ]
    for page in pages:
        page_entries = (
            f"/MediaBox [0 0 500 {PAGE_HEIGHT}] /Rotate {page.rotation_degrees} /Parent 2 0 R /Resources 3 0 R"
        )
        objects.append(f"<< /Type /Page {page_entries} /Contents {len(objects) + 2} 0 R >>")
        objects.append(_format_stream_object("", "\n".join(page.commands)))
    body, xref_table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        xref_table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    end = f"trailer\n<< /Size {size} /Root 1 0 R {trailer} >>\nstartxref\n{len(body)}\n%%EOF\n"
    return f"{body}xref\n0 {size}\n{xref_table}{end}".encode()


def parse_pages(*pages):
    """Build a PDF from `pages`, parse it, and compose the text of each component."""
    result = read_pdf(build_pdf(*pages))
    for component in result.components:
        component.compose_text()
    return result


def filter_components(result, component_type):
    return [component for component in result.components if component.type == component_type]


def list_component_types(result):
    return [component.type for component in result.components]


def list_words_with_role(result, role):
    return [word.text for word in result.text_layer.words if word.role == role]
