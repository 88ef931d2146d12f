"""An early sign that an accepted risk is coming true."""

from pydantic import BaseModel

from blindspot.core.report import Finding
from blindspot.core.text import shorten
from blindspot.pipeline.advice import about
from blindspot.pipeline.fields import Text
from blindspot.pipeline.run import Run


class WarningSign(BaseModel):
    sign: Text


async def propose(run: Run, finding: Finding) -> str:
    reply = await run.answer(run.question("warning-sign", WarningSign, 0.3, about(finding)))
    return shorten(reply.sign, 300)
