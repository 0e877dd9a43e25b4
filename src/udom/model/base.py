"""The base class of every published type, which forbids unknown fields."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

Source = Literal["pdf", "html", "latex", "jats"]


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)
