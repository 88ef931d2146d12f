"""Private. Pure rules for a document's findings. It calls no model and stores nothing.

Two kinds of record are kept about a document (records.py): runs, which hold what the models said,
and log entries, which hold what people, agents, pull requests and the draft did. `state_of`, in
state.py, replays them in order and gives the document's present state. It applies each run by the
rules in carry.py and each entry by those in decisions.py, to the working data in ledger.py.

The other files make records: links.py for a run, draft_risks.py for the risks that the draft lists,
importing.py for a pull request's triage, and takeover.py for a state whose records are not at hand.
identity.py decides which document a draft is. The package may import core, draft and evidence.
"""
