"""A viewer of a session's stream, as any client would write one."""

import http.client
import json
import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit

import msgspec

from tests.archives import import_all, messages
from tests.processes import eventually


class Viewer:
    """Reads the stream on a thread. `events` holds the latest version of each event, by key."""

    def __init__(self, url, id):
        self.frames, self.events, self.cards, self.withdrawn, self.ended = [], {}, {}, set(), False
        self.connection = http.client.HTTPConnection(urlsplit(url).netloc)
        self.connection.request("GET", f"/api/sessions/{id}/live")
        self.response = self.connection.getresponse()
        assert self.response.status == 200, self.response.read()
        self.thread = threading.Thread(target=self._read, daemon=True)
        self.thread.start()
        eventually(lambda: self.frames)

    def _read(self):
        with suppress(OSError, http.client.HTTPException):
            for line in self.response:
                if line.startswith(b"data:"):
                    self.take(json.loads(line.removeprefix(b"data:")))
        self.ended = True

    def take(self, frame):
        if frame["type"] == "synced":
            self.events, self.cards, self.withdrawn = {}, {}, set()
        elif frame["type"] == "messages":
            kept = {key: event for key, event in self.events.items() if key not in frame["withdrawn"]}
            self.events = kept | {event["key"]: event for event in frame["events"]}
            self.cards = self.cards | {each["card"]["key"]: each for each in frame["cards"]}
            self.withdrawn = self.withdrawn | set(frame["withdrawn"])
        self.frames.append(frame)

    @property
    def texts(self):
        return [event["text"] for event in sorted(self.events.values(), key=lambda event: event["seq"])]

    @property
    def sent(self):
        """The text of every event that came, repeats included."""
        return [event["text"] for frame in self.frames for event in frame.get("events", ())]

    def wait_for(self, text):
        return eventually(lambda: next((each for each in self.events.values() if each["text"] == text), None))

    def over(self, stored):
        """What the viewer shows, given the stored messages."""
        kept = {each["key"]: each for each in stored if each["key"] not in self.withdrawn}
        return unplaced(sorted((kept | self.events).values(), key=lambda event: event["seq"]))

    def close(self):
        with suppress(OSError, AttributeError):
            self.connection.sock.shutdown(socket.SHUT_RDWR)
        self.thread.join()
        self.connection.close()


def unplaced(events):
    return [event | {"seq": None} for event in events]


def stored_messages(archive, id):
    return json.loads(msgspec.json.encode(messages(archive, id)))


def freshly_imported(archive, id):
    import_all(archive)
    return unplaced(stored_messages(archive, id))
