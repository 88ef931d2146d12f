"""What the workbench's buttons and forms do. The browser names each by its function here.

Importing a file registers its handlers in `HANDLERS`. None may call Streamlit, which could stop it
half done; delivery.py explains.
"""

from blindspot.ui.workbench.handlers import editor, findings, page, questions, runs

__all__ = ["editor", "findings", "page", "questions", "runs"]
