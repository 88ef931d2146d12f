"""Tests that download a real model: `make test-models`."""

import asyncio
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel

from blindspot import Settings, review
from blindspot.models.choice import models_for
from blindspot.models.protocol import Call, Question, YesOrNo
from blindspot.pipeline.fields import bounds
from tests.conftest import titles
from tests.mock_endpoint import DRAFT

pytestmark = pytest.mark.models
TINY = Settings(local_model="HuggingFaceTB/SmolLM2-135M-Instruct", timeout=3000)


class Stance(BaseModel):
    verdict: Literal["stands", "withdrawn"]
    sure: bool
    reasons: Annotated[list[Annotated[str, bounds(maxLength=80)]], bounds(minItems=1, maxItems=2)]


def test_a_structured_question_is_held_to_its_schema():
    asked = [{"role": "user", "content": "Does the objection that Redis may fail stand?"}]
    model = models_for(TINY, ["judge"])["judge"]
    assert asyncio.run(model.ask(Question(asked, Stance, 0.2), Call(3000))).reply.reasons


def test_the_server_gives_the_probability_of_yes():
    shown = [("user", "Is snow white?"), ("assistant", "Yes"), ("user", "Is coal white?")]
    shown += [("assistant", "No"), ("user", "Is milk white?")]
    asked = [{"role": role, "content": content} for role, content in shown]
    model = models_for(TINY, ["judge"])["judge"]
    answer = asyncio.run(model.ask(Question(asked, YesOrNo, 1, cap=1), Call(3000)))
    assert answer.reply.lean is not None


def test_the_real_pipeline_on_a_real_tiny_model():
    # A model this tiny often writes no list, and each rerun repeats only the critic that failed.
    reports = (review(DRAFT, settings=TINY) for _ in range(10))
    report = next(report for report in reports if report.status == "complete")
    assert not report.warnings
    critics = ("devil_advocate", "premortem")
    assert all(report.nodes[name].tokens > 100 for name in critics)
    assert len(report.findings) + len(report.set_aside) >= 2
    assert all(f.anchor.quote in DRAFT for f in report.findings if f.anchor)
    again = review(DRAFT, settings=TINY)
    assert titles(again.findings) == titles(report.findings)
    assert {again.nodes[name].state for name in critics} == {"cached"}
