"""A search tells nothing about masked text, and says what it did not cover."""

import ast
import re
import shutil
from dataclasses import replace

import pytest

from blindspot import BlindspotError
from blindspot.core.words import Words
from blindspot.draft.files import read_file
from blindspot.draft.reader import read_draft
from blindspot.evidence.records import Records
from blindspot.evidence.repository import search
from blindspot.evidence.repository.clues import clue_of, fits, folded_bytes
from blindspot.evidence.repository.files import Checkout, checkout_at
from blindspot.evidence.repository.git import absent_from, run_git, unpack_commit
from blindspot.evidence.repository.lookups import LookupRunner, Read, Search
from blindspot.evidence.repository.masking import MASK
from blindspot.evidence.repository.overview import map_of
from blindspot.evidence.repository.tree import Tree
from tests.conftest import ROOT
from tests.mock_endpoint import DRAFT
from tests.test_fact_checker import (
    FACT,
    SECRET,
    asks,
    checked,
    fact_in,
    git,
    make_repository,
    sent,
    write,
)

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12345\n"


@pytest.fixture
def repo(tmp_path):
    return make_repository(tmp_path / "shop")


def commit(folder, files):
    write(folder, files)
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "More")
    return git(folder, "rev-parse", "HEAD").strip()


def results(place, *wanted):
    searches = [one for one in wanted if isinstance(one, Search)]
    reads = [one for one in wanted if isinstance(one, Read)]
    with Tree(place if isinstance(place, Checkout) else checkout_at(place)) as tree:
        return LookupRunner(tree).answer(searches, reads, 100_000)


@pytest.mark.parametrize("most_files", [1, 2, 500])
def test_no_result_depends_on_a_masked_value_or_a_row(tmp_path, monkeypatch, most_files):
    monkeypatch.setattr(search, "_MOST_FILES", most_files)
    patterns = [
        "POSTGRES_PASSWORD: Ott",
        "Ott",
        r"POSTGRES_PASSWORD: (Ott|\[masked\])",
        r"Ott|\[masked\]",
        "Ott|masked",
        "POSTGRES_PASSWORD: (?!Ott)",
        r"PASSWORD: .{12}$",
        r"PASSWORD: Ott(.*)*(.*)*(.*)*(.*)*\d{9}",
        r"[O][t][t]|^$",
        "Ott|image",
    ]
    seen = []
    for value in ("Otter7Lantern", "Badger42Harbour9"):
        files = {
            "a.yml": f"POSTGRES_PASSWORD: {value}\n",
            "b.csv": f"name,city\n{value},Kyoto\n",
            "c.yml": f"image: postgres\nPOSTGRES_PASSWORD: {value}\n",
            "d.md": "Ottawa has an image too.\n",
        }
        write(tmp_path / value, files)
        reads = (Read(name, 0, 0) for name in files)
        seen.append(results(tmp_path / value, *map(Search, patterns), *reads))
    assert seen[0] == seen[1]
    assert [result.lookup.found for result in seen[0][:2]] == [0, 1]


def test_a_search_reaches_across_a_masked_value(repo):
    write(repo, {"a.py": f'URL = "redis://app:{SECRET}@cache:6379"\n'})
    for result in results(repo, Search("redis://.+6379"), Search(r"app:\[masked\]@")):
        assert MASK in result.text and "cache:6379" in result.text and SECRET not in result.text


def test_a_search_stops_once_it_has_enough_matches(repo, monkeypatch):
    for name, value in {"_STEP_CHARS": 20, "FILES_WITH_LINES": 3}.items():
        monkeypatch.setattr(search, name, value)
    write(repo, {f"src/{n}.txt": f"\nledger {n}\n" for n in range(9)})
    many, last = results(repo, Search("ledger"), Search("ledger [8]"))
    assert "at least 4 files match" in many.text and many.lookup.not_searched == ["cut"]
    assert last.text.endswith("src/8.txt\n  2: ledger 8") and not last.lookup.not_searched


def test_a_minified_file_is_searched_only_if_it_is_named(repo):
    write(repo, {"a.js": "function f(){return ledger+abacus};" * 60, "b.py": "ledger = 1\n"})
    both, only, named = results(repo, Search("ledger"), Search("abacus"), Search("ledger", "a.js"))
    assert "a.js" not in both.text and not both.lookup.not_searched
    assert only.lookup.proves_absence and "Generated files" in only.text
    assert named.lookup.found == 1


def test_long_files_are_searched_after_their_like_and_before_tests(repo):
    write(repo, {"a.py": "ledger" + "\n" * 2000, "a_test.py": "ledger", "b.py": "ledger"})
    [result] = results(repo, Search("ledger"))
    assert re.findall(r"\w+\.py", result.text) == ["b.py", "a.py", "a_test.py"]


def test_the_keys_beside_masked_rows_are_found(repo):
    write(repo, {"people.json": '[{"email": "a@b.c", "age": 31}, {"email": "d@e.f", "age": 42}]'})
    assert results(repo, Search('"age":'))[0].lookup.found == 1


def test_an_excerpt_is_the_text_as_masked(endpoint, repo):
    key = f"-----BEGIN PRIVATE KEY-----\n{'hunter2' * 9}\n-----END PRIVATE KEY-----"
    write(repo, {"a.py": f'password = "{SECRET}"\nport = 6379\n{key}\n'})
    cited = {"path": "a.py", "line": 2, "quote": "port = 6379"}
    asks(endpoint, ["6379"], facts=[FACT | {"references": [cited]}])
    report = checked(repo)
    assert MASK in fact_in(report).excerpts["a.py:2"]
    assert "hunter2" not in report.model_dump_json() + sent(endpoint)


def test_only_the_tree_and_its_index_reach_unmasked_text():
    users = {}
    for path in (ROOT / "blindspot").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                for name in (node.module, *(f"{node.module}.{a.name}" for a in node.names)):
                    users.setdefault(name, set()).add(path.name)
    assert users["blindspot.evidence.repository.contents"] == {"tree.py", "index.py"}
    assert users["blindspot.evidence.repository.index"] == {"tree.py"}


def test_a_precedent_is_masked_in_the_prompt_and_the_index(tmp_path, home):
    record = DRAFT.replace(".\n", f", at redis://app:{SECRET}@cache today.\n")
    write(tmp_path, {"old/1.md": record.replace("\n", "\n\nStatus: rejected\n", 1)})
    (found,) = Records(tmp_path / "old")._find(read_draft(DRAFT))
    assert MASK in repr(found) and SECRET not in repr(found)
    (index,) = home.rglob("index/*.db")
    assert b"hunter2" not in index.read_bytes()


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        ("colou?r", "COLOR"),
        ("ab+c", "abbbc"),
        ("ab{0,2}c", "ac"),
        ("a(bc){0}d", "ad"),
        ("(get|set)_(user)?name", "set_name"),
        ("foo|", "bar"),
        (r"[]|(]x", "|x"),
        (r"[^\]a]x", "bx"),
        ("(?!old)new", "new"),
        ("(?<!old(a|b))new", "new"),
        (r"(a)b\1", "aba"),
        (r"\x41b", "Ab"),
        ("(?x) a b", "ab"),
        ("a(?#note)?b", "b"),
        (r"map\{\}|x{y", "x{y"),
        ("ΟΔΟΣ", "οδοσα"),
        ("セッション?を", "セッショを"),
    ],
)
def test_a_clue_never_misses_a_match(pattern, line):
    assert re.search(pattern, line, re.I)
    assert fits(clue_of(pattern), folded_bytes(line))


def test_a_clue_asks_for_all_its_words_in_one_line():
    clue = clue_of(r"\bfrom\s+(app|lib)\.old\b")
    assert fits(clue, b"from lib.old import x")
    assert not fits(clue, b"from lib\nx.old") and not fits(clue, b"from web.old")


def test_other_encodings_are_found_whatever_charset_git_assumes(repo, monkeypatch):
    monkeypatch.setattr("blindspot.evidence.repository.git._LOCALE", "C")
    for encoding in ("cp932", "utf-16"):
        (repo / encoding).write_bytes(
            "再起動の手順です。セッションは毎晩消去する。".encode(encoding)
        )
    assert results(repo, Search("セッション"))[0].lookup.found == 2


def sparse(repo):
    commit(repo, {"jobs/nightly.py": "import memcached\n"})
    git(repo, "sparse-checkout", "set", "docs", "app", "ops")


def submodule(repo):
    git(repo, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},jobs/lib")


GAPS = {
    "absent": sparse,
    "submodule": submodule,
    "lfs": lambda repo: write(repo, {"jobs/nightly.py": POINTER}),
    "too_large": lambda repo: write(repo, {"jobs/nightly.py": "x = 1\n" * 400_000}),
    "unreadable": lambda repo: write(repo, {"jobs/plan.docx": "PK\x03\x04 damaged"}),
}


@pytest.mark.parametrize("gap", GAPS)
def test_what_was_not_searched_is_said_and_proves_no_absence(endpoint, repo, gap):
    GAPS[gap](repo)
    scopes = ["", "jobs", "jobs/*", "app", "app/*.py"]
    searches = [{"pattern": "memcached", "path": path} for path in scopes]
    asks(endpoint, searches, facts=[FACT | {"empty_searches": [1, 2, 3, 4, 5]}])
    report = checked(repo)
    lookups = report.repository.lookups
    assert [lookup.not_searched for lookup in lookups] == [[gap]] * 3 + [[]] * 2
    assert fact_in(report).searches == ["memcached in app", "memcached in app/*.py"]
    assert len(re.findall("NOT SEARCHED.*jobs/", endpoint.asked("facts")[0].prompt)) == 3
    (warning,) = report.warnings
    assert "not searched: jobs/" in warning and "not covered" in Words("en").lookup(lookups[0])


def test_a_cached_absence_does_not_outlive_a_new_gap(endpoint, repo):
    asks(endpoint, ["memcached"], facts=[FACT | {"empty_searches": [1]}])
    assert fact_in(checked(repo)).searches == ["memcached"]
    submodule(repo)
    for _ in ("asked again", "cached"):
        report = checked(repo)
        assert not fact_in(report).searches and report.warnings
        assert len(endpoint.asked("facts")) == 2


def test_a_read_of_a_gap_says_why(repo):
    submodule(repo)
    write(repo, {"plan.pdf": POINTER})
    reads = results(repo, *(Read(path, 0, 0) for path in ("plan.pdf", "jobs/lib/a.py", "jobs", "")))
    assert [one.lookup.not_searched for one in reads] == [["lfs"]] + [["submodule"]] * 3
    assert [one.lookup.found is None for one in reads] == [True, True, True, False]


def test_ignored_generated_binary_and_data_files_do_not_spoil_a_search(repo):
    large = "memcached\n" * 210_000
    gone = ["gone/logo.png", "gone/rows.csv", "gone/private/a.py", "gone/.env"]
    commit(repo, dict.fromkeys(gone, "memcached") | {".blindspotignore": "private/\n"})
    git(repo, "sparse-checkout", "set", "docs", "app", "ops")
    write(repo, {"app/package-lock.json": large, "app/rows.csv": large, "app/logo.png": POINTER})
    write(repo, {"app/tool": f"\0{large}"})
    (repo / "ops/patch.yml").unlink()
    assert results(repo, Search("memcached"))[0].lookup.proves_absence


def test_a_search_that_ends_early_proves_no_absence(endpoint, repo, monkeypatch):
    monkeypatch.setattr(search, "_MOST_FILES", 2)
    write(repo, {f"src/{n}.txt": "a!\n" for n in range(3)} | {"slow.txt": f"zz{'a' * 150}?\n"})
    asks(endpoint, [r"a!\d", "zz(a+)+$", "(broken"], facts=[FACT | {"empty_searches": [1, 2, 3]}])
    report = checked(repo)
    lookups = report.repository.lookups
    assert [one.not_searched for one in lookups] == [["cut"], ["timed_out"], []]
    assert not fact_in(report).searches and len(report.warnings) == 2
    assert "STOPPED EARLY" in sent(endpoint)


def test_a_search_has_a_time_limit_before_git_sees_it(repo):
    with Tree(checkout_at(repo)) as tree, pytest.raises(TimeoutError):
        list(tree.fitting(clue_of("import"), bool, -1))


@pytest.mark.parametrize("inside", ["", "app"])
@pytest.mark.parametrize("how", ["sparse", "deleted"])
def test_tracked_rules_hold_when_their_file_is_not_on_disk(repo, how, inside):
    rules = {".blindspotignore": "customers/\n", ".gitignore": "*.local\n"}
    commit(repo, rules | {"app/customers/list.txt": SECRET, "ops/customers/acme.txt": SECRET})
    if how == "sparse":
        git(repo, "sparse-checkout", "set", "--no-cone", "/app/", "/docs/")
    for name in rules:
        (repo / name).unlink(missing_ok=True)
    write(repo, {"app/notes.local": SECRET})
    with Tree(checkout_at(repo / inside)) as tree:
        (result,) = LookupRunner(tree).answer([Search("hunter|import")], [], 9000)
        said = result.text + map_of(tree, read_draft(DRAFT))
    assert result.lookup.found == 1 and SECRET not in said and "customers" not in said


def partial_clone(repo, *sparse_set):
    git(repo, "config", "uploadpack.allowFilter", "true")
    git(repo.parent, "clone", "-q", "--filter=blob:none", "--no-checkout", repo.as_uri(), "part")
    git(clone := repo.parent / "part", "sparse-checkout", "set", "--no-cone", *sparse_set)
    git(clone, "checkout", "-q")
    return clone


def test_rules_that_cannot_be_had_stop_the_reading(repo):
    commit(repo, {".blindspotignore": "customers/\n", "app/customers/list.txt": SECRET})
    with pytest.raises(BlindspotError, match=r"\.blindspotignore says what may not be read"):
        results(partial_clone(repo, "/app/"), Search("hunter"))


def test_no_absent_file_is_named_under_rules_that_cannot_be_had(repo):
    commit(repo, {"jobs/.blindspotignore": "acme*\n", "jobs/acme.txt": "", ".gitignore": "*.o\n"})
    (result,) = results(partial_clone(repo, "/app/", "/docs/", "/ops/"), Search("memcached"))
    assert result.gaps == {".gitignore": "absent", "jobs/": "absent"}


def test_an_unpacked_commit_names_what_it_lacks(repo, tmp_path):
    commit(repo, {".gitmodules": '[submodule "lib"]\n\tpath = jobs/lib\n'})
    submodule(repo)
    git(repo, "commit", "-qm", "Add a submodule")
    head, target = git(repo, "rev-parse", "HEAD").strip(), tmp_path / "unpacked"
    clone = partial_clone(repo, "/*", "!/ops/")
    target.mkdir()
    assert unpack_commit(clone, head, target, whole=False)
    checkout = Checkout(target, "shop", commit=head, absent=absent_from(clone, head, target))
    expected = {"jobs/lib/": "submodule", "ops/patch.yml": "absent"}
    assert results(checkout, Search("memcached"))[0].gaps == expected
    shutil.rmtree(target / "jobs")  # As in an archive, whose list has no slash after a folder.
    checkout = replace(checkout, absent=frozenset(["jobs/lib", "ops/patch.yml"]))
    assert results(checkout, Search("memcached", "*.py"))[0].gaps == {"jobs/lib/": "submodule"}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_an_lfs_pointer_is_no_draft(tmp_path, ending):
    (tmp_path / "plan.pdf").write_bytes(POINTER.replace("\n", ending).encode())
    with pytest.raises(BlindspotError, match="git lfs pull"):
        read_file(tmp_path / "plan.pdf")


def test_an_old_git_is_refused(tmp_path, monkeypatch):
    write(tmp_path, {"git": "#!/bin/sh\necho git version 2.31.1\n"})
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BlindspotError, match=r"needs git 2\.32 or later"):
        run_git(tmp_path, "status")
