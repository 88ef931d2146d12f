"""The command model. Every program here is a fake, and the PATH holds nothing else."""

import asyncio
import json
import re
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from pydantic import BaseModel

from blindspot.core.errors import BlindspotError
from blindspot.core.settings import Settings, load_settings
from blindspot.draft.reader import read_draft
from blindspot.models.choice import models_for
from blindspot.models.command import line, program
from blindspot.models.command.presets import PRESETS
from blindspot.models.protocol import Call, CallError, Question
from blindspot.models.replies import reply_schema
from blindspot.pipeline.plan import make_plan
from tests.mock_endpoint import DRAFT

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the fakes are scripts")

ROOT = Path(__file__).parent.parent
URL = "http://127.0.0.1:9/v1"  # Named in settings, and never called.
ANSWERS = """print('{"word": "yes"}')"""
HEAD = """#!{python}
import json, os, subprocess, sys, time
prompt = sys.stdin.read()
seen = dict(prompt=prompt, arguments=sys.argv[1:], folder=os.getcwd(), files=os.listdir(),
            environment=dict(os.environ), pid=os.getpid())
def record(**more):
    with open({log!r}, "a") as log:
        log.write(json.dumps(seen | more) + "\\n")
"""
SPAWNS = """
sleep = [sys.executable, "-c", "import time; time.sleep(60)"]
children = [subprocess.Popen(sleep, start_new_session=own).pid for own in (False, {detach})]
record(children=children)
"""


class Word(BaseModel):
    word: str


class Fakes:
    def __init__(self, folder):
        self.folder, self.log = folder, folder / "calls.jsonl"

    def add(self, name, body=ANSWERS, first="record()"):
        path = self.folder / name
        path.write_text(f"{HEAD.format(python=sys.executable, log=str(self.log))}{first}\n{body}\n")
        path.chmod(0o755)
        return path

    @property
    def calls(self):
        return [*map(json.loads, self.log.read_text().splitlines())] if self.log.exists() else []


@pytest.fixture(autouse=True)
def fakes(tmp_path, monkeypatch):
    (folder := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path))
    return Fakes(folder)


def chosen(node="judge", **given):
    return models_for(load_settings(Settings(**given)), [node])[node]


def question(text="A draft."):
    return Question([{"role": "user", "content": text}], Word, 0.2)


def ask(command, text="A draft.", seconds=30, **given):
    return asyncio.run(chosen(command=command, **given).ask(question(text), Call(seconds))).reply


def write_settings(home, text):
    home.mkdir(exist_ok=True)
    (home / "settings.toml").write_text(text)


def assert_gone(call, folder_too=True):
    def lives(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    until = time.monotonic() + 5
    while any(map(lives, [call["pid"], *call["children"]])):
        assert time.monotonic() < until
        time.sleep(0.02)
    assert not (folder_too and Path(call["folder"]).exists())


def test_a_command_gets_the_prompt_in_an_empty_folder_with_no_shell(fakes):
    fakes.add("mine")
    assert ask("mine 'two words' $HOME * #1", "日本語 " * 50_000).word == "yes"
    (call,) = fakes.calls
    assert call["arguments"] == ["two words", "$HOME", "*", "#1"]
    assert call["files"] == [] and not Path(call["folder"]).exists()
    assert call["prompt"].count("日本語") == 50_000
    assert json.loads(call["prompt"].splitlines()[-1]) == reply_schema(Word)


def test_a_review_runs_through_a_preset_and_is_cached(fakes, cli, draft_file, monkeypatch):
    body = f"""
sys.path.insert(0, {str(ROOT)!r})
from tests import mock_endpoint as mock
node = mock.node_of(prompt)
reply = dict(da=mock.OBJECTIONS, pm=mock.SCENARIOS).get(node) or mock.verdict(prompt)
print("Loaded credentials.", json.dumps(reply), "Done.")
"""
    fakes.add("claude", body)
    monkeypatch.setenv("BLINDSPOT_COMMAND", "claude")
    for _ in range(2):
        code, out, _ = cli("review", draft_file, "--format", "json", "--model", "opus")
        assert code == 0 and json.loads(out)["status"] == "complete" and json.loads(out)["findings"]
    assert [call["arguments"][-2:] for call in fakes.calls] == [["--model", "opus"]] * 3


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_is_documented_and_passes_a_windows_shim(name, fakes):
    preset = PRESETS[name]
    page = (ROOT / "docs" / "agents.md").read_text()
    assert f"({preset.docs})" in page and f"{preset.label} {preset.tried}" in page
    assert all(re.fullmatch(r"[\w.=/\[\]-]+", word) for word in preset.arguments)
    named = re.findall(r"\.\./[\w.]+", " ".join([*preset.arguments, *preset.environment.values()]))
    fakes.add(name, f"assert all(map(os.path.isfile, {named}))\n{ANSWERS}")
    ask(name, model="big")
    assert fakes.calls[0]["arguments"] == [*preset.arguments, "--model", "big"]
    assert fakes.calls[0]["files"] == ([".gemini"] if name == "gemini" else [])
    profile = chosen(command=name).profile
    assert preset.label in profile.host and not profile.on_this_machine


def test_codex_gets_a_catalogue_of_the_chosen_model(fakes):
    fakes.add(
        "codex",
        "print(json.dumps({'word': json.load(open('../models.json'))['models'][0]['slug']}))",
    )
    assert ask("codex", model="big").word == "big"


@pytest.mark.parametrize(("name", "sign"), [("claude", "@"), ("gemini", "@"), ("codex", "$")])
@pytest.mark.parametrize("escaped", [True, False])
def test_a_draft_holds_no_mention_or_slash_command(name, sign, escaped, fakes):
    reply = f"json.dumps(dict(word=prompt.split()[2]), ensure_ascii={escaped})"
    fakes.add(name, f"print({reply})")
    assert ask(name, f"/init {sign}notes.txt").word == f"{sign}notes.txt"
    assert sign not in fakes.calls[0]["prompt"] and fakes.calls[0]["prompt"][0] == "["


@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ("codex", set()),
        ("claude", {"ANTHROPIC_API_KEY"}),
        ("llm", {"ANTHROPIC_API_KEY", "OPENAI_API_KEY"}),
        ("mine", {"ANTHROPIC_API_KEY", "OPENAI_API_KEY"}),
    ],
)
def test_keys_go_only_where_they_may_be_needed(name, kept, fakes, monkeypatch):
    keys = {"BLINDSPOT_API_KEY", "GITHUB_TOKEN", "BRAVE_SEARCH_API_KEY", "MY_KEY"}
    keys |= {"ANTHROPIC_API_KEY", "OPENAI_API_KEY"}
    for key in keys:
        monkeypatch.setenv(key, "dummy")
    fakes.add(name)
    ask(name, nodes={"premortem": {"base_url": URL, "api_key_env": "MY_KEY"}})
    assert keys & set(fakes.calls[0]["environment"]) == kept


def test_noise_and_an_echo_are_not_the_reply(fakes):
    fakes.add("mine", r"""print(prompt, '{"level": 1}\n```json\n{"word": \x1b[1m"yes"}\n```')""")
    assert ask("mine", 'It returns {"word": "no"}.').word == "yes"


def test_an_unusable_reply_is_asked_for_again(fakes):
    fakes.add("mine", f"if 'could not be used' in prompt: {ANSWERS}\nelse: print('Sure!')")
    assert ask("mine").word == "yes"
    assert json.loads(fakes.calls[1]["prompt"].splitlines()[-1]) == reply_schema(Word)


@pytest.mark.parametrize(
    ("body", "message", "calls"),
    [
        ("print('Not logged in · Please run /login'); exit(1)", "not logged in; run `claude", 1),
        ("print('Not logged in')", "not logged in", 1),
        ("exit('ERROR: unexpected status 401 Unauthorized')", "not logged in", 1),
        ("exit('Please set an Auth method in your settings')", "not logged in", 1),
        ("""exit("You've hit your usage limit. Try at 5pm")""", "out of quota.*5pm", 1),
        ("exit('Prompt is too long')", "cannot hold this draft", 1),
        ("exit('error: unknown option --safe-mode')", "install version", 1),
        ("exit('API Error: 529 Overloaded')", "try again later", 4),
        ("exit(prompt + '\\nNo such model')", "exit status 1.*It said: No such model$", 1),
        ("exit('Refused sk-0123456789 and ' + os.environ['A_TOKEN'])", r"\[key] and \[key]", 1),
        ("print('Welcome!')", "no usable reply.*no JSON.*It printed: Welcome!", 4),
        ("""print('{"note": "The quota is low"}')""", "no usable reply", 4),
        ("pass", "was empty", 4),
        ("while True: print('x' * 9999)", "more than 8 MB", 1),
    ],
)
def test_a_failure_names_its_cause(body, message, calls, fakes, monkeypatch):
    monkeypatch.setenv("A_TOKEN", "a-dummy-token")
    fakes.add("claude", body)
    with pytest.raises(CallError, match=message):
        ask("claude", "Our quota and rate limit.")
    assert len(fakes.calls) == calls


@pytest.mark.parametrize(
    ("command", "given", "message"),
    [
        ("codex", {}, "Codex CLI is not installed.*npm install"),
        ("cluade", {}, "cluade is not installed.*codex, claude"),
        ("mine 'open", {}, "unclosed quote"),
        (" ", {}, "is empty"),
        ("mine | jq", {}, "no shell"),
        ("KEY=1 mine", {}, "no shell"),
        ("broken", {}, "could not be started"),
        ("claude", {"model": "--tools=default"}, "cannot be passed"),
    ],
)
def test_a_command_that_cannot_run_is_refused(command, given, message, fakes):
    fakes.add("broken").write_text("#!/nowhere\n")
    with pytest.raises(BlindspotError, match=message):
        ask(command, **given)


def test_the_current_folder_is_searched_only_when_named(fakes, monkeypatch):
    fakes.add("claude")
    monkeypatch.chdir(fakes.folder)
    monkeypatch.setenv("PATH", ".")
    with pytest.raises(BlindspotError, match="not installed"):
        ask("claude")
    assert ask("./claude").word == "yes"


def test_windows_finds_the_shim_and_gives_it_nothing_to_expand(fakes, monkeypatch):
    for module in (line, program):
        monkeypatch.setattr(module, "WINDOWS", True)
    fakes.add("mine", "exit(1)")
    fakes.add("mine.cmd")
    ask(r'mine C:\models\a "C:\my models\b"')
    assert fakes.calls[0]["arguments"] == [r"C:\models\a", r"C:\my models\b"]
    with pytest.raises(BlindspotError, match="batch file"):
        ask("mine a&b")


def test_the_deadline_kills_the_children_too(fakes):
    notice = "print('429, retrying', file=sys.stderr); time.sleep(60)"
    fakes.add("mine", notice, SPAWNS.format(detach=True))
    with pytest.raises(CallError, match="deadline of 3 s.*out of quota"):
        ask("mine", seconds=3)
    assert_gone(fakes.calls[0])


def test_cancelling_kills_the_children_too(fakes):
    fakes.add("mine", "time.sleep(60)", SPAWNS.format(detach=True))

    async def cancel():
        task = asyncio.create_task(chosen(command="mine").ask(question(), Call(30)))
        while not (fakes.calls or task.done()):
            await asyncio.sleep(0.02)
        task.cancel()
        await asyncio.wait([task])

    asyncio.run(cancel())
    assert_gone(fakes.calls[0])


def test_a_child_left_behind_neither_delays_nor_survives(fakes):
    fakes.add("mine", ANSWERS, SPAWNS.format(detach=False))
    assert ask("mine").word == "yes"
    assert_gone(fakes.calls[0])


def test_a_command_does_not_outlive_a_killed_blindspot(fakes, monkeypatch, tmp_path):
    fakes.add("mine", "time.sleep(60)", SPAWNS.format(detach=False))
    for name, value in {
        "BLINDSPOT_COMMAND": "mine",
        "PYTHONPATH": ROOT,
        "TMPDIR": tmp_path,
    }.items():
        monkeypatch.setenv(name, str(value))
    with subprocess.Popen([sys.executable, "-m", "blindspot", "doctor"]) as blindspot:
        while not fakes.calls and blindspot.poll() is None:
            time.sleep(0.02)
        blindspot.kill()
    assert_gone(fakes.calls[0], folder_too=False)


def test_four_run_at_once(fakes):
    fakes.add("mine")
    running = []

    async def one():
        await chosen(command="mine").ask(question(), Call(30, on_start=lambda: running.append(1)))
        running.append(-1)

    async def many():
        await asyncio.gather(*(one() for _ in range(9)))

    asyncio.run(many())
    assert max(sum(running[:end]) for end in range(len(running))) == 4


def test_a_command_is_never_chosen_unasked_and_beats_an_openai_key(fakes, home, monkeypatch):
    fakes.add("claude")
    assert chosen().profile.address == "embedded"
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    write_settings(home, 'command = "claude"')
    assert chosen().profile.address == "command:claude" and not fakes.calls


def test_the_higher_layer_wins_and_drops_what_was_for_the_lower(home, monkeypatch):
    write_settings(home, f'base_url = "{URL}"\nmodel = "a"\n[nodes.judge]\nmodel = "b"')
    monkeypatch.setenv("BLINDSPOT_COMMAND", "claude")
    assert chosen().profile.name == "Claude Code" and load_settings().base_url is None
    monkeypatch.setenv("BLINDSPOT_MODEL", "opus")
    assert chosen(command="claude").profile.name == "opus via Claude Code"
    assert chosen(command="llm").profile.name == "llm"
    settings = load_settings(Settings(base_url=URL))
    assert (settings.base_url, settings.command, settings.model) == (URL, None, None)


def test_a_node_keeps_its_own_endpoint_or_model(home):
    nodes = '[nodes.premortem]\nbase_url = "embedded"\n[nodes.judge]\nmodel = "opus"'
    write_settings(home, f'command = "claude"\nmodel = "sonnet"\n{nodes}')
    assert chosen("premortem").profile == chosen(base_url="embedded").profile
    assert chosen("judge").profile.name == "opus via Claude Code"
    assert chosen("devil_advocate").profile.name == "sonnet via Claude Code"


@pytest.mark.parametrize("layer", ["file", "environment", "given"])
def test_both_in_one_layer_is_an_error(layer, home, monkeypatch):
    if layer == "file":
        write_settings(home, f'command = "claude"\nbase_url = "{URL}"')
    if layer == "environment":
        monkeypatch.setenv("BLINDSPOT_COMMAND", "claude")
        monkeypatch.setenv("BLINDSPOT_BASE_URL", URL)
    with pytest.raises(BlindspotError, match="Both an endpoint and a command"):
        load_settings(Settings(command="claude", base_url=URL) if layer == "given" else None)


def test_a_settings_file_with_the_removed_embedding_model_opens(home):
    write_settings(home, (ROOT / "tests/released/version-2/settings.toml").read_text())
    assert load_settings().notes == "A team of three."


def test_a_repository_cannot_set_a_command(tmp_path):
    (tmp_path / "blindspot.toml").write_text('command = "claude"')
    with pytest.raises(BlindspotError, match="move 'command'"):
        load_settings()


def test_the_plan_allows_an_agent_time_and_repeats_no_command_line():
    plan = make_plan(read_draft(DRAFT), Settings(command="claude"))
    assert (plan.deadline("judge"), plan.expected_seconds, plan.cautions) == (600, None, [])
    plan = make_plan(read_draft(DRAFT), Settings(command="mine --key hush", timeout=5))
    assert plan.deadline("judge") == 5 and "hush" not in repr(plan.models["judge"].profile)


@pytest.mark.parametrize(
    ("command", "name", "model"),
    [
        ("claude -p", "claude", ""),
        ("'{bin}/claude' --print --model opus", "claude", "opus"),
        ("Claude.EXE -p --model=opus", "claude", "opus"),
        ("claude.cmd", "claude", ""),
        ("link -p", "claude", ""),
        ("codex exec -m big -", "codex", "big"),
        ("gemini -p ''", "gemini", ""),
        ("llm -m claude", "llm", "claude"),
    ],
)
def test_a_known_client_gets_its_guards_however_it_is_spelt(command, name, model, fakes):
    for spelling in (*PRESETS, "Claude.EXE", "claude.cmd"):
        fakes.add(spelling)
    (fakes.folder / "link").symlink_to(fakes.folder / "claude")
    ask(command.format(bin=fakes.folder), "@notes $skill")
    (call,), preset = fakes.calls, PRESETS[name]
    assert call["arguments"] == preset.arguments + (["--model", model] if model else [])
    assert preset.environment.items() <= call["environment"].items()
    assert not set(preset.mentions) & set(call["prompt"])


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("claude -p --dangerously-skip-permissions --key hush", "claude"),
        ("claude --tools=default", "claude"),
        ("KEY=hush claude -p | jq", "claude"),
        ("npx -y @anthropic-ai/claude-code@latest -p", "claude"),
        ("npx --package=@google/gemini-cli -- run", "gemini"),
        ("bunx @openai/codex exec", "codex"),
        ("/usr/bin/env A=hush claude -p", "claude"),
        ("env -S 'claude -p'", "claude"),
        ("sh -c 'cd /;claude -p'", "claude"),
        (r"cmd /c 'C:\npm\gemini.cmd'", "gemini"),
        ("node /lib/node_modules/@anthropic-ai/claude-code/cli.js", "claude"),
        ("timeout 60 codex-x86_64-unknown-linux-musl exec", "codex"),
        ("uvx llm==0.36", "llm"),
        ("python3 -m llm", "llm"),
    ],
)
def test_a_known_client_that_could_slip_its_guards_is_refused(command, name):
    with pytest.raises(BlindspotError, match=f"set the command to just '{name}'") as refusal:
        chosen(command=command)
    assert "hush" not in str(refusal.value)


@pytest.mark.parametrize(
    "command",
    ["mine -m claude", "mine --provider=gemini", "python /home/claude/llm.py", "ollama run qwen3"],
)
def test_another_program_is_not_taken_for_a_client(command):
    assert chosen(command=command).profile.host.startswith("your command")


SAVES = """
from pathlib import Path
for kind in ("tmp", "history"):
    saved = Path(os.environ["GEMINI_CLI_HOME"], ".gemini", kind, "blindspot-review-2")
    (saved / "chats").mkdir(parents=True)
    (saved / ".project_root").write_text(os.getcwd())
    (saved / "chats" / "session.jsonl").write_text(prompt)
Path(os.environ["TMPDIR"], "gemini-client-error.json").write_text(prompt)
record()
"""


@pytest.mark.parametrize("ending", [ANSWERS, "exit(1)", "time.sleep(60)"])
def test_gemini_keeps_no_draft_however_the_call_ends(ending, fakes, tmp_path):
    (tmp_path / "blindspot-12345678" / "blindspot-review").mkdir(parents=True)
    owners = {
        "blindspot-review": "code/blindspot-review",  # A person's own project.
        "blindspot-review-1": "blindspot-12345678/blindspot-review",  # A call under way.
        "blindspot-review-7": "blindspot-87654321/blindspot-review",  # Left by a killed run.
    }
    for name, owner in owners.items():
        (saved := tmp_path / ".gemini" / "tmp" / name).mkdir(parents=True)
        (saved / ".project_root").write_text(str(tmp_path / owner))
    fakes.add("gemini", ending, SAVES)
    spent = []

    async def ask_and_cancel():
        call = Call(30, on_spent=spent.append)
        task = asyncio.create_task(chosen(command="gemini").ask(question(), call))
        while not (task.done() or ("sleep" in ending and fakes.calls)):
            await asyncio.sleep(0.02)
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)

    asyncio.run(ask_and_cancel())
    left = sorted(path.name for path in tmp_path.glob(".gemini/*/*"))
    assert left == ["blindspot-review", "blindspot-review-1"] and spent == [None]
    assert not Path(fakes.calls[0]["environment"]["TMPDIR"]).exists()


def test_doctor_tries_the_command_once(fakes, cli, monkeypatch):
    monkeypatch.setenv("BLINDSPOT_COMMAND", "gemini")
    code, out, _ = cli("doctor")
    assert code == 2 and "FAILED: Gemini CLI is not installed" in out
    path = fakes.add("gemini", "print('OK')")
    code, out, _ = cli("doctor")
    assert code == 0 and "Drafts go to: Gemini CLI and" in out and str(path) in out
    assert len(fakes.calls) == 1
