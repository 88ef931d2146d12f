"""One run of a plan: how a node words a question, and asks it through the cache, in time."""

import asyncio
import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Generic

from blindspot.core import log, option_names
from blindspot.core.cache import Cache
from blindspot.core.errors import BlindspotError
from blindspot.core.events import Emit, NodeChanged
from blindspot.core.messages import WITH_IDS, Message, joined
from blindspot.core.report import CriticName, Finding, NodeName, NodeResult, Usage
from blindspot.core.text import digest
from blindspot.draft.headings import without_links
from blindspot.models.protocol import Call, CallError, NoModel, Question, Reply, YesOrNo
from blindspot.models.replies import reply_schema
from blindspot.pipeline.activity import Activity
from blindspot.pipeline.plan import ModelPlan, Plan
from blindspot.pipeline.prompts import (
    fence,
    load_prompt,
    with_notes,
    with_passage_numbers,
    with_remarks,
)
from blindspot.triage.remarks import Remark

_LANGUAGES = {"en": "English", "ja": "Japanese (日本語)", "other": "the language of the draft"}


@dataclass
class CallFailed(Exception):
    """A call gave no reply. It is `lasting` if any other call would meet the same fault."""

    error: str
    too_long: bool = False
    lasting: bool = False


@dataclass(frozen=True)
class Outcome(Generic[Reply]):
    result: NodeResult
    reply: Reply | None = None
    too_long: bool = False

    def required(self) -> Reply:
        """Returns the reply, or raises CallFailed if there is none."""
        if self.reply is None:
            raise CallFailed(self.result.error or "", self.too_long, self.result.lasting)
        return self.reply


def combined_result(calls: list[NodeResult]) -> NodeResult:
    """One result for all the calls: the worst state, and the total time and tokens."""
    states = {call.state for call in calls}
    return calls[-1].but(
        state=next(state for state in ("failed", "done", "cached") if state in states),
        seconds=round(sum(call.seconds for call in calls), 2),
        tokens=sum(call.tokens for call in calls),
    )


@dataclass
class ModelRun:
    """A plan being carried out: it asks each question through the cache, within its deadline."""

    plan: ModelPlan
    cache: Cache
    emit: Emit
    usage: Usage = field(default_factory=Usage, init=False)
    _ends: float | None = field(default=None, init=False)

    def question_from(
        self, parts: Iterable[str], reply: type[Reply], temperature: float, system: str = "system"
    ) -> Question[Reply]:
        """Builds a question from its paragraphs, of which empty ones drop out."""
        language = self.plan.language
        in_language = "" if reply is YesOrNo else f"Write in {_LANGUAGES[language]}."
        text = "\n\n".join(filter(None, [*parts, in_language]))
        messages = [
            {"role": "system", "content": load_prompt(system, self.emit)},
            {"role": "user", "content": text},
        ]
        return Question(messages, reply, temperature, japanese=language == "ja")

    async def ask(
        self,
        node: NodeName,
        question: Question[Reply],
        *,
        cached: bool = True,
        shown: bool = True,
        step: str = "",
        on_text: Callable[[str], None] = lambda text: None,
    ) -> Outcome[Reply]:
        """Asks a node's model, or the cache. A failed call is an outcome, not an exception.

        Unless it is `shown`, it only borrows the node's model, and is no part of the graph.
        `step` says what the node is doing meanwhile.
        """
        profile = self.plan.models[node].profile
        asked = [question.messages, question.temperature, reply_schema(question.reply)]
        effort = [profile.effort] if profile.effort else []
        key = digest(profile.address, profile.name, json.dumps(asked), *effort)
        if cached and not self.plan.settings.fresh and (entry := await self.cache.get(key)):
            with suppress(ValueError, LookupError, TypeError):  # A damaged entry is a miss.
                result = NodeResult(**entry["result"] | {"state": "cached"})
                return Outcome(result, question.reply.model_validate(entry["reply"]))
        activity = Activity(node, self.emit, shown, step)
        outcome = await self._call(node, question, activity, on_text)
        if cached and outcome.reply is not None:
            entry = {
                "result": outcome.result.model_dump(context=WITH_IDS),
                "reply": outcome.reply.model_dump(),
            }
            await self.cache.set(key, entry)
        return outcome

    async def answer(self, question: Question[Reply], node: NodeName = "judge") -> Reply:
        """Asks a question outside the graph, and raises if the model gives no reply."""
        outcome = await self.ask(node, question, shown=False)
        if outcome.reply is None:
            raise BlindspotError(
                Message("The model gave no answer. {error}", error=outcome.result.error)
            )
        return outcome.reply

    def finish(self, node: NodeName, result: NodeResult) -> None:
        log.info("blindspot_node_finished", node=node, **result.model_dump())
        self.emit(NodeChanged.ended(node, result))

    async def _call(
        self,
        node: NodeName,
        question: Question[Reply],
        activity: Activity,
        on_text: Callable[[str], None],
    ) -> Outcome[Reply]:
        model, now = self.plan.models[node], asyncio.get_running_loop().time
        name, started, tokens, last_reason = model.profile.name, now(), 0, ""

        def starting() -> None:
            nonlocal started
            started = now()
            # The run's clock starts with its first call: fetching a model does not count.
            self._ends = self._ends or started + self.plan.run_deadline
            limit.reschedule(self._ends)
            activity.started()

        def writing(text: str) -> None:
            if text.strip():
                activity.wrote()
            on_text(text)

        def retrying(reason: str) -> None:
            nonlocal last_reason
            last_reason = reason
            on_text("")
            activity.retrying(reason)

        def spent(count: int | None) -> None:
            nonlocal tokens
            if count is None:
                self.usage += Usage(uncounted=1)
            else:
                tokens += count
                self.usage += Usage(tokens=count)

        def cached(count: int) -> None:
            self.usage += Usage(cached=count)

        def failed(message: str, too_long: bool = False, lasting: bool = False) -> Outcome[Reply]:
            result = NodeResult(
                state="failed",
                model=name,
                seconds=round(now() - started, 2),
                tokens=tokens,
                error=message,
                lasting=lasting,
            )
            return Outcome(result, too_long=too_long)

        seconds, soft = self.plan.deadline(node), not self.plan.timeout(node)
        call = Call(
            seconds,
            self.cache,
            self.emit,
            starting,
            writing,
            retrying,
            spent,
            soft,
            on_cached=cached,
        )
        try:
            async with asyncio.timeout(None) as limit:
                answer = await model.ask(question, call)
        except CallError as error:
            return failed(str(error), error.too_long, error.lasting)
        except TimeoutError:
            seconds = self.plan.run_deadline
            message = Message(
                "The review passed its limit of {seconds} s; raise {option}.",
                seconds=f"{seconds:g}",
                option=option_names.RUN_TIMEOUT,
            )
            earlier = Message("Before that: {error}", error=last_reason) if last_reason else ""
            return failed(joined(message, earlier))
        except BlindspotError as error:  # The model could not be fetched or started.
            if all(other == model for other in self.plan.models.values()):
                raise NoModel(str(error)) from None
            return failed(str(error), lasting=True)
        finally:
            activity.stop_watching()
        done = NodeResult(
            state="done",
            model=name,
            seconds=answer.seconds,
            tokens=tokens,
            temperature=answer.temperature,
            notes=answer.notes + self.plan.notes(node),
        )
        return Outcome(done, answer.reply)


@dataclass
class Run(ModelRun):
    """The run of one draft's review. Each of its questions starts with that draft."""

    plan: Plan
    remarks: list[Remark] = field(default_factory=list)
    raised: dict[CriticName, asyncio.Future[list[Finding]]] = field(default_factory=dict)

    def question(
        self,
        prompt: str,
        reply: type[Reply],
        temperature: float,
        before: str = "",
        after: str = "",
        *,
        numbers: bool = True,
    ) -> Question[Reply]:
        """Builds a question about the draft from a prompt file.

        The draft comes first, always in the same words, so that a server reads it once.
        `before` is material for the task, and `after` is appended to its prompt. Passages
        have `numbers` for a model to point at.
        """
        plan, compact = self.plan, prompt.endswith(".compact")
        draft = with_passage_numbers(plan.draft, numbers)
        parts = [
            fence("draft", without_links(draft) if compact else draft),
            with_notes(plan.settings.notes),
            with_remarks(self.remarks),
            before,
            load_prompt(prompt, self.emit),
            after,
        ]
        system = "system.compact" if compact else "system"
        return self.question_from(parts, reply, temperature, system)

    async def raised_beside(self, critic: CriticName) -> list[Finding]:
        """Waits for the other critics and returns their findings. Their deadlines bound it."""
        return [f for name, found in self.raised.items() if name != critic for f in await found]
