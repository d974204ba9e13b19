"""The process that reads run files for the page's viewer."""

import contextlib
import json
from pathlib import Path

from gpucrowd.replay import Feed
from gpucrowd.server.child import Message
from gpucrowd.server.readers import OpenRuns, answer_requests

_MAX_OPEN_RUNS = 4


def _feed(feeds: OpenRuns[Feed], path: Path, request: Message) -> Message:
    feed = feeds.get(path, lambda run: contextlib.nullcontext(Feed(run)))
    if request["part"] == "block":
        return {"bytes": feed.block(request["index"])}
    info = feed.scene() if request["part"] == "scene" else feed.progress()
    return {"bytes": json.dumps(info, separators=(",", ":")).encode()}


if __name__ == "__main__":
    answer_requests(_feed, _MAX_OPEN_RUNS)
