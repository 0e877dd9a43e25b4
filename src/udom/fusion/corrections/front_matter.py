"""The position of an abstract that is printed after other front matter, as in a thesis."""

from udom.model import Component


def move_abstract_before_sections(components: list[Component]) -> list[Component]:
    """Move an abstract that follows unnumbered sections, with what follows it up to the next heading, ahead of them.

    A section extends to the next heading, and an abstract has none, so it would be part of "Acknowledgments".
    An abstract directly under a heading, or after a numbered one, does belong to that section.
    """
    abstract_index = next((index for index, component in enumerate(components) if component.type == "abstract"), 0)
    heading_indexes = [index for index, component in enumerate(components) if component.type == "heading"]
    preceding = [index for index in heading_indexes if index < abstract_index]
    if not preceding or preceding[-1] == abstract_index - 1 or any(components[index].number for index in preceding):
        return components
    start = preceding[0]
    end = next((index for index in heading_indexes if index > abstract_index), len(components))
    return components[:start] + components[abstract_index:end] + components[start:abstract_index] + components[end:]
