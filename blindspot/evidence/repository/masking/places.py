"""Places where a credential goes although no name says so: URLs, commands, statements, calls.

To add one, add a row to `_PLACES`, and a line to benchmarks/masking_forms.txt.
"""

# ruff: noqa: E501
import functools
import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from blindspot.evidence.repository.masking.source import (
    MOST_PLACES,
    STRING,
    Source,
    Span,
    last_group,
)
from blindspot.evidence.repository.masking.words import is_literal

# An argument of a command, with or without quotation marks.
_ARGUMENT = rf"""(?:{STRING}|((?!-)[^\s"'`\\]{{1,300}}+))"""
# The rest of one command, which may go on over several lines.
_THEN = r"(?:[^\n|;&]|(?<=\\)\r?\n){0,300}?[ \t]"
_USER_AND_PASSWORD = (
    r"""(?:"[^:"\n]{0,80}:([^"\n]{1,300})"|'[^:'\n]{0,80}:([^'\n]{1,300})'"""
    r"""|[^:\s]{0,80}:([^\s"'`]{1,300}))"""
)
_FIRST = r"""\s{0,80}+(?:[^,()\n]|\([^()\n]{0,80}\)){1,120}+,\s{0,80}+b?"""

# Each row has the words that mark a place, in lower case, and a pattern that is matched where
# one of them starts. The last group that matches is the credential. ␣ is a space in a word.
_PLACES = [
    # URLs and connection strings.
    (":// :\\/\\/", r""":\\?/\\?/[^\s/:"'`]{0,100}+:(?!\d{1,5}[/?,])([^\s"`]{1,200}?)@(?=[\w${\[<%/-][^@\s/"',]*+(?!@))"""),
    ("://", r"""://[\w.-]{0,80}+:(?!\d)([\w ]{1,80})@\w"""),
    ("://", r"""(?:(?<=http)|(?<=https))://(?!git@)([\w.~%-]{1,200}+)(?::(?:x-oauth-basic)?)?@"""),
    ("://", r"""://(?=[^@\s]{0,200}\d)([\w.~%-]{16,200}+)(?::[\w-]{0,20})?@"""),
    ("sig= signature= code=", r"(?:(?<=[?&;])|(?<=amz-)|(?<=goog-))\w+=([\w%+/=-]{12,})"),
    ("hooks.slack.com/", r"[^/]+/\w+/([\w/-]{8,})"),
    ("/api/webhooks/ /webhookb2/ /incomingwebhook/ /hooks/catch/", r"/(?:api/|hooks/)?\w+/([\w@/-]{16,})"),
    ("jdbc:oracle:", r"jdbc:oracle:\w+:\w{1,80}/([^\s@]{1,200})@"),
    ("sqlplus expdp impdp rman sqlldr", rf"""\w+\b{_THEN}["']?[\w=]{{1,80}}/([^\s@/]{{1,200}})(?:@|\s|$)"""),
    # Commands.
    ("curl", rf"curl\b{_THEN}(?:-[a-z]{{0,6}}u|--user|--proxy-user)[ =]?{_USER_AND_PASSWORD}"),
    ("curl", rf"curl\b{_THEN}(?:-b|--cookie) {_ARGUMENT}"),
    ("--auth --creds", rf"--\w+[ =]{_USER_AND_PASSWORD}"),
    ("mysql mariadb", rf"\w+{_THEN}(?-i:-p){_ARGUMENT}"),
    ("mysql mariadb", r"""\w+["'],[^\]]{0,300}?["']-p([^"'\n]+)"""),
    ("net␣use", rf"net use{_THEN}/user:\S+ (?!/){_ARGUMENT}"),
    ("http␣-a", rf"http -a {_USER_AND_PASSWORD}"),
    ("secret␣set", rf"secret set{_THEN}(?:-b|--body|--value) {_ARGUMENT}"),
    ("ssh-keygen", rf"ssh-keygen{_THEN}(?-i:-[NP]) {_ARGUMENT}"),
    ("mc␣alias␣set", rf"mc alias set \S+ \S+ \S+ {_ARGUMENT}"),
    ("lftp", rf"""lftp{_THEN}-u ["']?[^\s,]{{1,80}},([^\s"']+)"""),
    ("community", r"(?:(?<=server )|(?<=ro)|(?<=rw))community (\S+)"),
    ("stats␣auth", rf"stats auth {_USER_AND_PASSWORD}"),
    ("on␣>", r"(?<= )on >(\S+)"),
    ("mysqladmin", rf"mysqladmin{_THEN}password {_ARGUMENT}"),
    ("login sshpass mongo useradd usermod", rf"(?:login|sshpass|useradd|usermod|mongo\w{{0,8}})(?= ){_THEN}(?-i:-p) ?(?!\d+:\d){_ARGUMENT}"),
    ("sqlcmd bcp mosquitto_ ipmitool", rf"\w+{_THEN}(?-i:-P) ?{_ARGUMENT}"),
    ("redis-cli valkey-cli", rf"\w+-cli{_THEN}(?:-a|auth) {_ARGUMENT}"),
    ("ldap", rf"ldap[a-z]{{3,8}}(?= ){_THEN}(?-i:-w) ?{_ARGUMENT}"),
    ("unzip", rf"unzip{_THEN}(?-i:-P) ?{_ARGUMENT}"),
    ("smbclient", rf"""smbclient{_THEN}-U ?["']?[^\s%]{{1,80}}%([^\s"']+)"""),
    ("pass:", rf"(?<=[ =])pass:{_ARGUMENT}"),
    ("htpasswd", rf"htpasswd -(?=\w*b)(?:\w*n\w* |\w+ (?:-\w+ )?\S+ )\S+ {_ARGUMENT}"),
    ("rabbitmqctl", rf"rabbitmqctl (?:add_user|change_password) \S+ {_ARGUMENT}"),
    ("vault␣login", rf"vault login (?!\w+=){_ARGUMENT}"),
    ("echo printf", r"""\w+ (?:-\w )?["']?[\w-]{1,40}:([^\s"'|]{1,200})["']? ?\| ?(?:sudo )?(?:chpasswd|base64)"""),
    ("echo printf", rf"\w+ (?:-\w )?{_ARGUMENT} ?\|[^\n|]{{0,200}}?(?:-stdin|--with-token|sudo -S|secret create)"),
    ("--from-literal", rf"""--from-literal[= ]["']?[\w.-]+={_ARGUMENT}"""),
    ("convertto-securestring", rf"ConvertTo-SecureString (?:-String |-AsPlainText |-Force )*{STRING}"),
    # Settings whose names do not say what they hold.
    ("clear-text=", rf"clear-text={STRING}"),
    ("sonar.login", rf"sonar\.login ?[=:] ?{_ARGUMENT}"),
    ("dns␣cloudflare dns␣digitalocean dns␣duckdns dns␣gandi dns␣hetzner dns␣linode dns␣vultr", r"dns \w+ ([\w.-]{1,200}+)[ \t]*(?:\r?\n|\Z)"),
    # SQL account statements. `PASSWORD '…'` is found by its name.
    ("identified", rf"identified\s+(?:with\s+\w+\s+)?(?:by|as)\s+(?:password\s+|values\s+)?(?:\\'([^'\\\n]+)|{STRING})"),
    ("identified", r"(?-i:IDENTIFIED BY) (?!PASSWORD|RANDOM|VALUES)([\w#$]+)|identified by ([\w#$]+)(?:;|\r?\n| default| account| quota| temporary)"),
    ("sp_addlogin sp_password", rf"\w+{_FIRST}N?{STRING}"),
    ("with␣password", rf"with password\s+{STRING}"),
    ("set␣password", rf"set password for [^=\n]{{1,100}}=\s*(?:password\()?{STRING}"),
    # Calls that take a user and a password, or only a password.
    ("auth", rf"""auth["']?\s?[=:]\s?[(\[]{_FIRST}{STRING}\s*[)\]]"""),
    (
        "login( auth( credential( credentials( authenticate( authentication( authenticationtoken("
        " signin( sign_in( authprovider( authenticator( userpassword( .basic( andpassword( bind_s(",
        rf"[\w.]+\({_FIRST}{STRING}",
    ),
    ("getconnection( connect( mysqli( pdo( ftp( sequelize( plainauth( create_user( create_superuser(", rf"\w+\({_FIRST}{_FIRST}{STRING}"),
    (".auth( hashpw( checkpw( hashsync( password_hash( bcrypt.hash( crypt( hmac.new( cookieparser( stripe( fernet( secretkeyspec(", rf"[\w.]+\(b?{STRING}"),
    ("createhmac(", rf"\w+\({_FIRST}{STRING}"),
    ("jwt.", rf"jwt\.(?:sign|verify|encode|decode)\((?:\{{[^{{}}]{{0,200}}\}},\s*|{_FIRST}){STRING}"),
    ("btoa( b64encode( buffer.from(", rf"[\w.]+\(b?(?=[\"']){_USER_AND_PASSWORD}"),
    # A user and a password in a runbook.
    ("login log␣in sign␣in account credentials ログイン アカウント", r"[^\n/]{1,30}?(?: as |[:：] ?)`?[\w.@-]{1,60}`? / `?([!-_a-~]{4,80}?)(?:`|\.?(?=\s|$))"),
    # A header's value, wherever its name is.
    ("bearer basic", r"(?-i:Bearer|Basic) (?=[\w.~+/-]{0,200}(?:\d|=|(?-i:[a-z][A-Z]\w*[a-z][A-Z])))([\w.~+/=-]{10,})"),
    # Hashes of passwords, as in htpasswd and shadow files.
    ("$2a$ $2b$ $2y$ $apr1$ $6$ $5$ $1$ $y$ $argon2 {sha} {ssha} pbkdf2_sha", r"([\w${}./+=,-]{20,})"),
]  # fmt: skip
_MARKS = [(word.replace("␣", " "), pattern) for words, pattern in _PLACES for word in words.split()]

# Places that are told by what comes before their mark: the mark, and a pattern for its line.
_IN_LINES = [
    (("store.load(", "keystore", "kmf.init("), r'"([^"\n]{1,200})"\.toCharArray'),
    (("@",), r""":(?<=\w:)(?!//)([^\s"`:]{1,200})@(?:tcp\(|unix\(|(?!sha\d)[\w.-]{1,200}+:\d)"""),
]
# Files in which every line has a credential at the same place.
_FILES = [
    ("pgpass", r"(?m)^(?:[^:\n#]*+:){4}([^\r\n]+)"),
    ("htpasswd", r"(?m)^[^:\n#]++:([^\r\n]+)"),
    ("userlist.txt", r'(?m)^"[^"\n]*+" +"([^"\n]+)"'),
    (r"^[\w.-]*(?:password|passwd|secret|token|api.?key)(?:\.txt)?$", r"\A\s*+(\S++)\s*+\Z"),
]


def spans(source: Source) -> Iterator[Span]:
    """Finds the credentials in the places that `_PLACES`, `_IN_LINES` and `_FILES` list."""
    words = " ".join(set(_any_mark().findall(source.lower)))
    for mark, pattern in _MARKS:
        if mark in words:
            yield from _at_mark(source, mark, re.compile(pattern, re.I))
    for marks, pattern in _IN_LINES:
        for line in source.lines_with(mark for mark in marks if mark in words):
            yield from _literals(re.compile(pattern).finditer(source.text, *line))
    for name, pattern in _FILES:
        if re.search(name, source.name):
            yield from _literals(re.finditer(pattern, source.text))


@functools.cache
def _any_mark() -> re.Pattern[str]:
    """Finds any mark, with the rest of its line. Grouping by first letter makes it quick."""
    marks = {mark for mark, _ in _MARKS} | {mark for some, _ in _IN_LINES for mark in some}
    groups = (
        f"{re.escape(first)}(?:{'|'.join(re.escape(mark[1:]) for mark in group)})"
        for first, group in groupby(sorted(marks, reverse=True), lambda mark: mark[0])
    )
    return re.compile(f"(?:{'|'.join(groups)})[^\\n]*")


def _at_mark(source: Source, mark: str, pattern: re.Pattern[str]) -> Iterator[Span]:
    for number, (at, _) in enumerate(source.find([mark])):
        # A lock file has more URLs than that, and they are quick to read.
        if number == MOST_PLACES and mark != "://":
            yield at, len(source.text)
            return
        if found := pattern.match(source.text, at, at + 1000):
            yield from _literals([found])


def _literals(matches: Iterable[re.Match[str]]) -> Iterator[Span]:
    return (last_group(found) for found in matches if is_literal(found[found.lastindex or 0]))
