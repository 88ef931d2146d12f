from blindspot.examples.library import latest_of
from blindspot.service import stored
from blindspot.store.database import open_history
from blindspot.triage.review import new_id
from blindspot.triage.takeover import records_for
from tests.mock_endpoint import DRAFT
from tests.test_pages import open_app, press, words


def labels(app):
    return [button.label for button in app.button]


def test_a_document_is_one_entry_and_a_search_points_at_the_revision(endpoint, cli, draft_file):
    for ending in ("Try Kafka.", "Try Pulsar.", "Try nothing else."):
        draft_file.write_text(f"{DRAFT}\n{ending}")
        cli("review", draft_file)
    app = open_app("pages/History.py")
    assert labels(app) == ["Open report", "Compare", "Delete this document"]
    assert "Revision 3" in words(app) and "Revision 1" not in words(app)
    app.text_input[0].set_value("kafka").run()
    assert labels(app)[3:] == ["Open revision 3", "Open revision 2", "Open revision 1"]
    (matching,) = [e.proto.body for e in app.get("html") if "Matches the search" in e.proto.body]
    assert "Revision 1" in matching


def test_pages_count_documents_and_the_last_reviewed_comes_first():
    example = latest_of("appointment-texts")
    with open_history() as history:
        for key in [*range(21), *range(20, -1, -1)]:
            history.save(example.but(id=new_id(), key=f"document {key}"), records_for(example))
    found = stored.search_documents()
    assert [one.revisions[0].key for one in found] == [f"document {key}" for key in range(21)]
    assert {tuple(r.revision for r in one.revisions) for one in found} == {(2, 1)}
    app = open_app("pages/History.py")
    assert labels(app).count("Open report") == 20
    assert labels(press(app, "Older")).count("Open report") == 1
