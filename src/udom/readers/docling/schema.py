"""The subset of the DoclingDocument schema that the reader uses. Other fields are ignored."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class _SchemaModel(BaseModel):
    model_config = ConfigDict(defer_build=True, allow_inf_nan=False)


class NodeRef(_SchemaModel):
    ref: str = Field(alias="$ref")


class BoundingBox(_SchemaModel):
    left: float = Field(alias="l")
    top: float = Field(alias="t")
    right: float = Field(alias="r")
    bottom: float = Field(alias="b")
    coord_origin: Literal["TOPLEFT", "BOTTOMLEFT"] = "TOPLEFT"


class Provenance(_SchemaModel):
    page_no: int
    bbox: BoundingBox


class TableCell(_SchemaModel):
    text: str = ""
    start_row_offset_idx: int = Field(ge=0)
    start_col_offset_idx: int = Field(ge=0)
    end_row_offset_idx: int
    end_col_offset_idx: int
    column_header: bool = False


class TableData(_SchemaModel):
    table_cells: list[TableCell] = Field(default_factory=list)


class Image(_SchemaModel):
    uri: str


class Node(_SchemaModel):
    """A text, group, table or picture."""

    self_ref: str = ""
    label: str = ""
    content_layer: str = "body"
    children: list[NodeRef] = Field(default_factory=list)
    captions: list[NodeRef] = Field(default_factory=list)
    footnotes: list[NodeRef] = Field(default_factory=list)
    prov: list[Provenance] = Field(default_factory=list)
    text: str = ""
    orig: str = ""
    level: int = Field(default=1, ge=1)
    marker: str = ""
    code_language: str = "unknown"
    data: TableData = Field(default_factory=TableData)
    image: Image | None = None


class Size(_SchemaModel):
    height: float


class Page(_SchemaModel):
    size: Size


class DoclingDocument(_SchemaModel):
    schema_name: Literal["DoclingDocument"]
    body: Node
    groups: list[Node] = Field(default_factory=list)
    texts: list[Node] = Field(default_factory=list)
    tables: list[Node] = Field(default_factory=list)
    pictures: list[Node] = Field(default_factory=list)
    pages: dict[int, Page] = Field(default_factory=dict)
