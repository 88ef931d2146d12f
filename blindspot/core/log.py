"""Log events, one JSON object a line, on the `blindspot` logger."""

import json
import logging
import traceback

logger = logging.getLogger("blindspot")


def info(event: str, **fields: object) -> None:
    logger.info("%s", json.dumps({"event": event, "level": "info", **fields}))


def warning(event: str, **fields: object) -> None:
    logger.warning("%s", json.dumps({"event": event, "level": "warning", **fields}))


def crash(error: BaseException) -> None:
    """Logs where an error happened, without its message, which could hold a key or a draft."""
    places = "".join(traceback.format_tb(error.__traceback__))
    warning("blindspot_crashed", error=type(error).__name__, traceback=places)
