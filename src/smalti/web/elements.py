"""What a page builds in place of HTML."""

from pydantic import BaseModel, Field


class Element(BaseModel):
    tag: str
    attributes: dict[str, str] = Field(default_factory=dict)
    children: "list[Element | str]" = Field(default_factory=list)
