"""Turns the messages on a topic with frames into the lines of records."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from harness.formats import frames
from harness.formats.frames import lorawan
from harness.service.config import Feed
from harness.service.entries import Refusal, body_of
from harness.service.log import log
from harness.service.store import Store
from harness.support.errors import UserError

_MOST_BYTES = 32 << 20  # that the readers with unfinished messages have been given
_READER_BYTES = 4096


def refusal_on(topic: str, reason: str) -> Refusal:
    """It keeps only the topic, since an event may hold a key."""
    return Refusal("malformed", reason, f"a message on {topic}".encode())


class FeedReader:
    def __init__(self, feed: Feed, store: Store) -> None:
        self.feed, self._store, self._options = feed, store, feed.options
        if "reference" in frames.FORMATS[feed.format].options:
            self._options = replace(feed.options, reference=self._highest_counter)
        self._unfinished: dict[str, tuple[frames.Reader, int]] = {}  # by topic, oldest first, with its bytes
        self._bytes = 0
        self._notices: set[str] = set()

    def _highest_counter(self, device: str, direction: int) -> int | None:
        """Of a frame that was valid, so that no forgery can move it."""
        key = self._store.terms.keys.present.get(device)
        nonce = lorawan.nonce(direction, int(device, 16), 0)
        return self._store.keywatch.highest_counter(key.tag + nonce) if key else None

    def _lines(self, topic: str, items: Iterable[frames.Item]) -> Iterator[bytes | Refusal]:
        for item in items:
            if isinstance(item, frames.Refusal):
                yield refusal_on(topic, str(item))
            elif not isinstance(item, frames.Notice):
                yield body_of(item._replace(time=int(self._store.clock())) if item.time is None else item)
            elif item.text not in self._notices:
                self._notices.add(item.text)
                log("frames_warning", "warning", topic=topic, reason=item.text)

    def _new_reader(self, topic: str) -> frames.Reader:
        """Where records need not name their sender, the topic's first wildcard does."""
        options, levels = self._options, self.feed.topic.split("/")
        if "device" in frames.FORMATS[self.feed.format].options and "+" in levels:
            with suppress(UserError):
                options = replace(options, device=topic.split("/")[levels.index("+")])
        return frames.new_reader(self.feed.format, options)

    def _take(self, topic: str) -> tuple[frames.Reader, int]:
        self._bytes -= self._unfinished[topic][1]
        return self._unfinished.pop(topic)

    def read(self, topic: str, message: bytes) -> list[bytes | Refusal]:
        reader, size = self._take(topic) if topic in self._unfinished else (self._new_reader(topic), _READER_BYTES)
        try:
            lines = list(self._lines(topic, reader.message(message)))
        except UserError:
            raise
        except Exception as error:  # or the broker would deliver it again, and end the party at each start
            return [refusal_on(topic, f"its reader failed with {type(error).__name__}")]
        if reader.unfinished:
            self._unfinished[topic] = reader, (size := size + len(message))
            self._bytes += size
        while self._bytes > _MOST_BYTES:
            oldest = next(iter(self._unfinished))
            lines += self._lines(oldest, self._take(oldest)[0].finish())
        return lines
