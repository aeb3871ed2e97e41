"""The parts of a chat message in OpenAI's shape, which many tools log as they sent it."""

from typing import TypeAlias

import msgspec

from chronicle.model.changes import Changes
from chronicle.model.events import Event
from chronicle.sources.kit.decoding import Record, json_text
from chronicle.sources.kit.tools import ToolTable


class ImageUrl(Record):
    url: str = ""


class Part(Record):
    text: str | None = None
    image_url: ImageUrl | str | None = None
    camel_image_url: ImageUrl | None = msgspec.field(default=None, name="imageUrl")


MessageContent: TypeAlias = str | list[Part] | None


class Function(Record):
    name: str | None = None
    arguments: object = None
    """As a rule this is JSON inside a string."""


class ToolCall(Record):
    """One of a message's `tool_calls`. `event` makes its `tool_use` event."""

    id: str | None = None
    function: Function = msgspec.field(default_factory=Function)

    def event(self, tools: ToolTable, key: str, ts: str | None = None) -> Event:
        arguments = json_text(self.function.arguments or {})
        return tools.call_event(key, self.function.name or "unknown", arguments, self.id, ts)


def text_of(content: MessageContent) -> str:
    """The message's text, with a line break between its parts."""
    return "\n".join(part.text for part in content if part.text) if isinstance(content, list) else content or ""


def images_of(content: MessageContent, changes: Changes) -> tuple[str, ...]:
    """Keeps the images that the message holds as `data:` URLs."""
    images = (part.image_url or part.camel_image_url for part in content) if isinstance(content, list) else ()
    urls = (image.url if isinstance(image, ImageUrl) else image for image in images)
    return tuple(hash for url in urls if url for hash in changes.keep_image(url))
