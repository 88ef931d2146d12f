"""The replies that an example keeps, by a hash of the request, and asking for missing ones."""

import argparse
import json
import os

import openai

from blindspot.core.text import digest
from tests.mock_endpoint import error, stream


def replaying(file, ask=None):
    """Gives a mock endpoint's `intercept`, and the dict that collects the replies it uses."""
    known = json.loads(file.read_text("utf-8")) if file.exists() else {}
    used = {}

    def reply(request):
        messages = request.body["messages"]
        key = digest(*(message["content"] for message in messages))[:16]
        if key not in known and not ask:
            return error(400, "No reply is stored for this request; pass --ask URL MODEL")
        used[key] = known.get(key) or ask(messages)
        return stream(used[key])

    return reply, used


def save_replies(file, used):
    file.write_text(json.dumps(used, ensure_ascii=False, indent=1, sort_keys=True) + "\n", "utf-8")


def asker_from_arguments(description):
    """A function that asks the endpoint named by --ask URL MODEL, or None without that flag."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--ask", nargs=2, metavar=("URL", "MODEL"))
    url, model = parser.parse_args().ask or (None, None)

    def ask(messages):
        key = os.environ.get("BLINDSPOT_API_KEY", "none")
        client = openai.OpenAI(base_url=url, api_key=key, timeout=9000)
        chunks = client.chat.completions.create(model=model, messages=messages, stream=True)
        return "".join(chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices)

    return ask if url else None
