"""Turns the messages on a topic with frames into the lines of records."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from harness.formats import frames
from harness.formats.frames import lorawan
from harness.service.config import Feed
from harness.service.entries import Refusal, body_of
from harness.service.log import log
from harness.service.store import Store

_MOST_UNFINISHED = 256  # topics whose last message was a segment


class FeedReader:
    """A refusal keeps only the topic, since an event may hold a key."""

    def __init__(self, feed: Feed, store: Store) -> None:
        self.feed, self._store, self._options = feed, store, feed.options
        if "reference" in frames.FORMATS[feed.format].options:
            self._options = replace(feed.options, reference=self._last_counter)
        self._unfinished: dict[str, frames.Reader] = {}  # oldest first
        self._notices: set[str] = set()

    def _last_counter(self, device: str, direction: int) -> int | None:
        """Of a frame that was valid, so that no forgery can move it."""
        key = self._store.terms.keys.present.get(device)
        counter = key and self._store.keywatch.last_counter(key.tag + lorawan.nonce(direction, int(device, 16), 0))
        return int.from_bytes(counter, "little") if counter else None

    def _lines(self, topic: str, items: Iterable[frames.Item]) -> Iterator[bytes | Refusal]:
        for item in items:
            if isinstance(item, frames.Refusal):
                yield Refusal("malformed", str(item), f"a message on {topic}".encode())
            elif not isinstance(item, frames.Notice):
                yield body_of(item._replace(time=int(self._store.clock())) if item.time is None else item)
            elif item.text not in self._notices:
                self._notices.add(item.text)
                log("frames_warning", "warning", topic=topic, reason=item.text)

    def read(self, topic: str, message: bytes) -> list[bytes | Refusal]:
        reader = self._unfinished.pop(topic, None) or frames.new_reader(self.feed.format, self._options)
        lines = list(self._lines(topic, reader.message(message)))
        if reader.unfinished:
            self._unfinished[topic] = reader
        if len(self._unfinished) > _MOST_UNFINISHED:
            oldest = next(iter(self._unfinished))
            lines += self._lines(oldest, self._unfinished.pop(oldest).finish())
        return lines
