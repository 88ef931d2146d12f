"""Field types for model replies. A bound guides the model; a reply past it is trimmed."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from blindspot.core.messages import Message
from blindspot.core.text import one_line, shorten


def _tidy(text: str) -> str:
    return shorten(one_line(text), 2000)


def _not_blank(text: str) -> str:
    if not text:
        raise ValueError(Message("must not be empty"))
    return text


def bounds(**limits: int) -> Any:
    """Adds limits such as `maxItems` to a field's JSON schema, without enforcing them."""
    return Field(json_schema_extra=dict(limits))


# Each is tidied to one line. `OptionalText` may be empty or null, and `Text` may not.
OptionalText = Annotated[str, BeforeValidator(lambda value: value or ""), AfterValidator(_tidy)]
Text = Annotated[str, AfterValidator(_tidy), AfterValidator(_not_blank)]
Number = Annotated[int, BeforeValidator(lambda value: value or 0), bounds(minimum=0, maximum=9999)]
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
