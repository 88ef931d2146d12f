"""Whether a draft says enough to be reviewed."""

import re

from blindspot.core.errors import BlindspotError
from blindspot.core.messages import Message
from blindspot.core.text import one_line, words
from blindspot.draft.headings import without_links
from blindspot.draft.model import Draft, Passage

_MIN_WORDS = 6
_PLACEHOLDER = re.compile(r"\{[^{}]*\}|\[[^\[\]]*\]|<[^<>]*>|…|\b(?:TODO|TBD)\b")
_PLACEHOLDER_TITLE = re.compile(r"^[{\[<].*[}\]>]$|NNNN|^NUMBER\b|^title$", re.I)
_FIELD_LINE = re.compile(
    r"^[^\w\n]{0,9}(date|status|deciders|authors?|日付|ステータス)[^\w\n]{0,9}[:：].*$", re.I | re.M
)
# How the guidance left in common templates begins.
_GUIDANCE = re.compile(
    r"what is the (status|issue that|change that)|what becomes easier|the issue motivating this"
    r"|the change that we.re proposing|one paragraph explanation|why are we doing this\? what"
    r"|this section describes (the forces|our response|the resulting)",
    re.I,
)


def require_substance(draft: Draft) -> None:
    """Raises if the draft is an unfilled template, or says next to nothing."""
    body = [s for s in draft.sections if s.role != "metadata"]
    passages = [passage for section in body for passage in section.passages]
    own = [word for passage in passages for word in _own_words(passage, draft)]
    blanks = sum(map(_is_guidance, passages))
    context = next((section for section in body if section.role == "context"), None)
    no_context = context and not any(_own_words(passage, draft) for passage in context.passages)
    template = blanks > len(passages) / 2 and len(set(own)) < 40
    unnamed = _PLACEHOLDER_TITLE.search(draft.title or "") or "(fill me in" in draft.text[:200]
    if template or (no_context and unnamed):
        raise BlindspotError(
            Message(
                "The draft is too thin to review: it is an unfilled template; "
                "write the context and the decision in place of its placeholders."
            )
        )
    if len(own) < _MIN_WORDS:
        raise BlindspotError(
            Message(
                "The draft is too thin to review ({count} words of substance, and {min_words} are "
                "needed); add the context, the decision and the options considered.",
                count=len(own),
                min_words=_MIN_WORDS,
            )
        )


def _is_guidance(passage: Passage) -> bool:
    text = one_line(without_links(passage.text))
    mostly_blanks = len(_PLACEHOLDER.sub("", text)) < 0.6 * len(text)
    return passage.kind != "code" and (mostly_blanks or bool(_GUIDANCE.match(text)))


def _own_words(passage: Passage, draft: Draft) -> list[str]:
    if _is_guidance(passage) or one_line(passage.text) == draft.title:
        return []
    return list(words(_FIELD_LINE.sub("", passage.text)))
