"""What the dashboard calls each option, by the id of its name on the command line."""

from blindspot.core import option_names
from blindspot.core.messages import Message

IN_DASHBOARD: dict[str, str] = {
    option_names.ANY_KEY: Message("the key field in Settings, or the variable that holds the key"),
    option_names.KEY: Message("the key field in Settings"),
    option_names.KEY_VARIABLE: Message("“Environment variable that holds the key” in Settings"),
    option_names.OPENAI: Message("the endpoint “OpenAI”"),
    option_names.BASE_URL: Message("“Base URL” in Settings"),
    option_names.ANY_BASE_URL: Message("“Base URL” in Settings"),
    option_names.MODEL: Message("“Model” in Settings"),
    option_names.LOCAL_MODEL: Message("“Model” in Settings"),
    option_names.EFFORT: Message("“Reasoning effort” in Settings"),
    option_names.TIMEOUT: Message("“Deadline for a node, in seconds” in Settings"),
    option_names.RUN_TIMEOUT: Message("“Deadline for a whole review, in seconds” in Settings"),
    option_names.PRECEDENTS: Message("“Folder of your own decisions and post-mortems” in Settings"),
    option_names.SEARCH_URL: Message("“SearXNG address” in Settings"),
    option_names.REPO: Message("the check against the repository"),
    option_names.REPO_FOLDER: Message("“Repository folder”"),
    option_names.DOCTOR: Message("“Save and test the connection”"),
}
