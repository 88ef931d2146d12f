"""What messages call each option on the command line.

Pass one to a Message as a value. The dashboard shows its own field's name (ui/option_names.py).
"""

from blindspot.core.messages import Message

ANY_KEY = Message("BLINDSPOT_API_KEY or OPENAI_API_KEY")
KEY = Message("BLINDSPOT_API_KEY")
KEY_VARIABLE = Message("api_key_env")
OPENAI = Message("OPENAI_API_KEY")
BASE_URL = Message("BLINDSPOT_BASE_URL")
ANY_BASE_URL = Message("BLINDSPOT_BASE_URL or base_url")
MODEL = Message("BLINDSPOT_MODEL or --model")
LOCAL_MODEL = Message("BLINDSPOT_LOCAL_MODEL")
EFFORT = Message("reasoning_effort")
TIMEOUT = Message("--timeout or in Settings")
RUN_TIMEOUT = Message("run_timeout")
PRECEDENTS = Message("--precedents")
SEARCH_URL = Message("search_url")
REPO = Message("--repo")
REPO_FOLDER = Message("--repo FOLDER")
DOCTOR = Message("`blindspot doctor`")
