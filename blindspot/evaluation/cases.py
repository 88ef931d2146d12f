"""Drafts whose blind spots are known."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Annotated

from pydantic import AliasChoices, BaseModel, Field, TypeAdapter, ValidationError, model_validator

from blindspot.core.errors import BlindspotError
from blindspot.draft.files import read_file
from blindspot.draft.model import Draft
from blindspot.draft.reader import read_draft
from blindspot.draft.substance import require_substance
from blindspot.evidence.repository.files import Checkout
from blindspot.evidence.repository.git import absent_from
from blindspot.service.checkouts import unpacked

_Stems = Annotated[list[Annotated[str, Field(min_length=1)]], Field(min_length=1)]


class BlindSpot(BaseModel):
    summary: str
    signals: list[_Stems] = []

    @model_validator(mode="before")
    @classmethod
    def _bare_summary(cls, value: object) -> object:
        return {"summary": value} if isinstance(value, str) else value


class _CaseFile(BaseModel):
    """A case as it is stored. With no draft.md, the draft is `path` in `repo` at `commit`."""

    blind_spots: Annotated[
        list[BlindSpot], Field(min_length=1, validation_alias=AliasChoices("blind_spots", "facts"))
    ]
    non_issues: list[BlindSpot] = []
    name: str = ""
    repo: str = ""
    commit: str = ""
    path: str = ""


@dataclass(frozen=True)
class Case:
    """A draft with its known blind spots.

    `full` is the draft with its author's own list of risks, where the case has one.
    `non_issues` are likely objections that its repository already answers.
    """

    name: str
    folder: Path
    spots: list[BlindSpot]
    non_issues: list[BlindSpot]
    draft: Draft | None
    full: Draft | None
    repo: str
    commit: str
    path: str

    @contextmanager
    def opened(
        self, clones: Path, with_repository: bool
    ) -> Iterator[tuple[Draft, Checkout | None]]:
        """Yields the draft and its checkout, which lacks the history that holds the answers."""
        has_repository = self.repo and self.commit
        if self.draft and not (with_repository and has_repository):
            yield self.draft, None
            return
        places = (clones / self.repo, clones / PurePath(self.repo).name, self.folder / self.repo)
        if not (clone := next((place for place in places if place.is_dir()), None)):
            raise BlindspotError(
                f"The case {self.name} needs a clone of {self.repo} at {places[0]}; "
                "clone it there, or name another folder with --clones."
            )
        with unpacked(clone.resolve(), self.commit) as root:
            if not (root / self.path).resolve().is_relative_to(root):
                raise BlindspotError(f"The path of the case {self.name} leaves its repository.")
            absent = absent_from(clone.resolve(), self.commit, root)
            checkout = Checkout(root, PurePath(self.repo).name, commit=self.commit, absent=absent)
            yield self.draft or _draft_at(root / self.path), checkout if with_repository else None


def load_cases(folders: list[Path]) -> list[Case]:
    """Loads every case under these folders. Raises if one of them holds none."""
    files = set()
    for folder in folders:
        found = (
            [folder]
            if folder.is_file()
            else [*folder.rglob("case.json"), *folder.rglob("cases.json")]
        )
        if not found:
            raise BlindspotError(
                f"{folder} holds no case; each is a folder with draft.md and case.json, "
                "or an entry of cases.json."
            )
        files.update(found)
    return [
        case for file in sorted(files, key=lambda f: (f.parent.name, f)) for case in _load(file)
    ]


def _load(file: Path) -> Iterator[Case]:
    try:
        text = read_file(file)
        listed = text if text.lstrip().startswith("[") else f"[{text}]"
        for one in TypeAdapter(list[_CaseFile]).validate_json(listed):
            has_draft_file = file.name == "case.json" or not (one.repo and one.commit and one.path)
            full = file.with_name("full.md")
            yield Case(
                one.name or file.parent.name,
                file.parent,
                one.blind_spots,
                one.non_issues,
                draft=_draft_at(file.with_name("draft.md")) if has_draft_file else None,
                full=_draft_at(full) if has_draft_file and full.exists() else None,
                repo=one.repo,
                commit=one.commit,
                path=one.path,
            )
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise BlindspotError(
            f"{file} is not a valid case; mend {place} ({first['msg']})."
        ) from None
    except BlindspotError as error:
        raise BlindspotError(f"{file.parent}: {error}") from None


def _draft_at(file: Path) -> Draft:
    draft = read_draft(read_file(file))
    require_substance(draft)
    return draft
