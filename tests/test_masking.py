import json
import random
import string

import pytest

from benchmarks.masking import HOSTILE, faults, forms, planted
from blindspot.evidence.repository.masking import MASK, is_data_file, masked
from blindspot.evidence.repository.masking.source import MOST_PLACES


def random_text(generator, length, letters=string.ascii_letters + string.digits):
    return "".join(generator.choices(letters, k=length))


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_credentials_go_and_talk_of_them_stays(line_end):
    results = [(form, faults(path, form.replace("\n", line_end))) for path, form in forms()]
    assert [result for result in results if result[1]] == []


def test_a_planted_value_goes_for_good_and_the_lines_hold():
    generator = random.Random(19)
    for path, form in forms() * 3:
        value = "q" + random_text(generator, generator.randint(5, 30))
        text = planted(form, value) + generator.choice(["", "\n", "\r\n", "\n\n"])
        shown = masked(text, path)
        assert value not in shown, form
        assert shown.count("\n") == text.count("\n"), form
        assert masked(shown, path) == shown, form


def test_any_jumble_keeps_its_lines():
    generator = random.Random(19)
    pieces = [*HOSTILE, *"\"'`\n\r{}[]():=İ", *(form for _, form in forms())]
    for _ in range(600):
        chosen = generator.choices(pieces, k=5)
        text = "".join(piece[: generator.randint(1, 80)] for piece in chosen)
        path = generator.choice(forms())[0]
        assert masked(text, path).count("\n") == text.count("\n"), (path, text)


@pytest.mark.parametrize(
    ("prefix", "length"), [("ghp_", 36), ("sk-proj-", 40), ("glpat-", 20), ("AIza", 35), ("", 60)]
)
def test_a_token_is_masked_by_its_look_anywhere(prefix, length):
    token = prefix + random_text(random.Random(1), length)
    assert masked(f"鍵は{token}です", "notes.md") == f"鍵は{MASK}です"


def test_a_private_key_goes_whole():
    edge = "-----{} RSA PRIVATE" + " KEY-----"
    text = f"before\n{edge.format('BEGIN')}\n{'a' * 64}\nb==\n{edge.format('END')}\nafter"
    assert masked(text, "a.txt").split("\n") == ["before", *[MASK] * 4, "after"]


def test_only_the_value_goes():
    text = "env:\n- name: DB_PASSWORD\n  value: otter\n- name: HOST\n  value: db\n"
    assert masked(text, "a.yml") == text.replace("otter", MASK)


def test_a_credential_is_masked_where_it_stands_again():
    assert "Vq7x" not in masked('PASSWORD = "Vq7xk29Lmz"\nopen_door("Vq7xk29Lmz")', "a.py")


def test_a_file_with_too_many_places_is_masked_unread():
    shown = masked("key\n" * MOST_PLACES + "password: otter\n", "a.yml")
    assert shown.endswith(f"key\n{MASK}\n")


@pytest.mark.parametrize(
    ("path", "text", "shown"),
    [
        ("a.csv", "id,name\n1,Ann\n2,Bo\n", "id,name\n[2 rows not shown]\n\n"),
        ("a.csv", "1,Ann\n2,Bo", "[2 rows not shown]\n"),
        ("a.csv", "id,name\r1,Ann\r2,Bo", "id,name"),
        ("a.csv", "name,city\n[1 row not shown]\nAnn,Oslo", "[3 rows not shown]\n\n"),
        ("a.jsonl", '{"id": 1, "name": "Ann"}\n', "Keys: id, name [1 row not shown]\n"),
        (
            "dump.sql",
            "CREATE TABLE t (a text);\nINSERT INTO t VALUES ('O''Neil'),\n('a\\');\nDROP TABLE u;",
            f"CREATE TABLE t (a text);\nINSERT INTO t VALUES {MASK}\n;\nDROP TABLE u;",
        ),
        ("dump.sql", "INSERT INTO t VALUES ('it\\'s; Ann');", f"INSERT INTO t VALUES {MASK};"),
        ("001.sql", "INSERT INTO users VALUES ('Ann');", f"INSERT INTO users VALUES {MASK};"),
    ],
)
def test_a_data_file_shows_its_shape_and_no_rows(path, text, shown):
    assert masked(text, path) == shown


def test_a_list_of_records_loses_its_values_and_a_schema_does_not():
    records = json.dumps([{"city": "Oslo", "owed": 120}] * 30)
    assert json.loads(masked(records, "a.json")) == [{"city": MASK, "owed": MASK}] * 30
    schema = json.dumps([{"name": "city", "type": "STRING"}] * 30)
    assert masked(schema, "a.json") == schema


def test_data_files_are_told_by_name():
    assert all(map(is_data_file, ["a/B.CSV", "a.ndjson", "db/prod_dump.sql"]))
    assert not any(map(is_data_file, ["db/schema.sql", "package.json", "csv.py"]))


@pytest.mark.parametrize("path", ["data/customers.txt", "export.dat", "people.csv.bak"])
def test_a_table_of_people_shows_no_rows_under_any_name(path):
    table = "id,name,email\n1,Ann Lee,ann@example.com\n2,Bo Ito,bo@example.com\n"
    assert masked(table, path) == "id,name,email\n[2 rows not shown]\n\n"
    people = "- name: Ann Lee\n  email: a@example.com\n- name: Bo Ito\n  email: b@example.com\n"
    assert "Ann" not in masked(people, "data/customers.yml")
