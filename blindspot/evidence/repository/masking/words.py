"""Which names are a credential's, and which values are more than a pointer to one."""

import re
from functools import lru_cache
from typing import Literal

MASK = "[masked]"
# Under a "sure" name any literal is masked; under a "maybe" name, only one that looks made up.
Certainty = Literal["sure", "maybe"]


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


JAPANESE = _set(
    "パスワード パスフレーズ シークレット トークン キー 暗証番号 秘密鍵 合言葉 認証情報 ｐｗ"
)
# Every name below contains one of these, by which names are found in a file.
STEMS = JAPANESE | _set(
    "pass pw psw secret token key auth cred cookie salt pepper hook psk bearer _pat pin jwt hmac"
)
# A word counts if it ends with one of these, as PGPASSWORD does.
_ENDINGS = tuple(
    """password passwd passwort passphrase passcode pswd pwd secret token apikey secretkey accesskey
    privatekey authkey credential dbpass sshpass requirepass masterauth storepass keypass rootpw
    bindpw dbpw userpass adminpass smtppass""".split()  # noqa: SIM905
)
_LAST_WORDS = _set(
    """pass pw psk pat salt pepper authorization cookie auth bearer creds credentials webhook
    passwords apikeys pin"""
)
_MAYBE_WORDS = _set("key keys tokens secrets jwt hmac cookies oauth")
_KINDS_OF_KEY = _set(
    """api secret access private signing sign encryption encrypt crypto master license licence auth
    app application account client consumer shared subscription admin service session hmac jwt aes
    validation decryption deploy webhook write integration functions server ssh tls
    cipher unseal storage preshared security symmetric token bearer credentials authentication
    stripe sendgrid mailgun twilio openai anthropic gemini aws azure google maps firebase datadog
    algolia recaptcha supabase"""
)
# A variable in capitals that ends with KEY holds a credential, unless one of these precedes that.
_KEYS_OF_DATA = _set(
    """cache partition sort primary foreign hash range routing object s3 bucket project lock state
    redis queue row index group shard idempotency public site publishable issue tag label config"""
)
# After a credential's word, these make the name one of a setting about it.
_ABOUT = _set(
    """name names id ids file files filename path dir url uri endpoint ref refs arn env var variable
    length len min max size count limit ttl age expiry expires expiration expire expired lifetime
    timeout duration days hours minutes seconds ms interval time at date type kind format policy
    regex pattern rule rules required enabled disabled enable reset field label placeholder prompt
    hint help message error errors text title description header prefix suffix param provider store
    manager backend engine source method mode algorithm alg rotation version strength complexity
    validator validators validation encoder hasher hashers encryption authentication class service
    command cmd helper input form page link button template changed change attempts history rounds
    cost scope scopes issuer audience usage budget location namespace mount selector region stores
    spec stdin column index status host port user username email login
    level scheme style driver handler adapter standard threshold window period protocol transport
    storage in check algo zone domain repository table lookup"""
)
# So does an abstract noun, as in `password_hashing`, unless it could name an environment.
_ABSTRACT = re.compile(
    r"(?!stag|test|prod|dev|integ|string|confirm|migrat|replic|report|monitor|bill|manage|accept"
    r"|applic|connect|sign)\w{3,}(?:ing|[st]ion|ity|ment|[ae]nce|ness|egy|ery|ability|ior|iour)"
)
# Before one, these make it a question, a call that fetches it, or a token that is no credential.
_NOT_ONE = _set(
    """is has use uses allow require enable show hide skip get fetch read load find lookup resolve
    existing forgot invalid missing max min num next page continuation cancellation eos bos pad unk
    design color creation id first second render automount include generate create delete public"""
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_JAPANESE_NAME = re.compile(
    r"(?:ＰＷ|パスワード|パスフレーズ|シークレット|トークン|暗証番号|秘密鍵|合言葉|認証情報"
    r"|(?:API|api|アクセス|シークレット|認証|ライセンス|暗号化?)キー)$"
)


@lru_cache(maxsize=20_000)
def certainty_of(name: str) -> Certainty | None:
    """How sure it is that a value under this name is a credential; None if it is not one."""
    if not name.isascii():
        return "sure" if _JAPANESE_NAME.search(name) else None
    words = [word.lower() for word in _WORD.findall(name)]
    own = [word.lower() for word in _WORD.findall(name.rpartition(".")[2])]
    if name == "OLDPWD" or not own:
        return None
    if words[-2:] in (["webhook", "url"], ["auth", "users"]):
        return "sure"
    for at in reversed(range(len(words))):
        word, last = words[at], at == len(words) - 1
        if word in _ABOUT:
            return None
        is_key = word in ("key", "keys") and at > 0 and words[at - 1] in _KINDS_OF_KEY
        if word.endswith(_ENDINGS) or is_key or (last and word in _LAST_WORDS):
            if own[0] in _NOT_ONE or words[-2:] == ["proxy", "pass"] or at < len(words) - len(own):
                return "maybe"
            if not last and _ABSTRACT.fullmatch(words[-1]):
                return "maybe"
            return "sure" if last or word != "token" or name.isupper() else "maybe"
        if word in _MAYBE_WORDS or word in ("pass", "pw"):
            is_password = word == "pw" or (word == "pass" and at > 0)
            return "sure" if is_password and name.isupper() else "maybe"
    return None


def is_about(name: str) -> bool:
    """Whether a field so named describes a credential, if it stands under a credential's name."""
    return any(word.lower() in _ABOUT for word in _WORD.findall(name)[-1:])


def is_qualified(name: str) -> bool:
    """Whether more words follow the credential's own, as in `password_lockout`."""
    return not any(certainty_of(word) for word in _WORD.findall(name)[-1:]) and name.isascii()


def is_key_variable(name: str) -> bool:
    """Whether a name is like MAPS_KEY, which in settings or a script is a credential's."""
    found = re.fullmatch(r"(?:[A-Z\d]+_+)*([A-Z\d]+)_+KEY", name)
    return found is not None and found[1].lower() not in _KEYS_OF_DATA


_NO_VALUE = _set(
    """true false null nil none undefined yes no on off required optional string str text bytes int
    integer number bool boolean any object inherit write read include omit same-origin bearer basic
    token n/a tbd todo enabled disabled always never oauth oauth2 oidc ldap saml jwt iam"""
)
_INTERPOLATION = re.compile(
    r"\$?\{\{.*?(?:\}\}|$)|[$#%]\{[^}]*+\}?|\{[\w.\[\]'\"()]*+\}|\$\([^)]*+\)?|<%.*?(?:%>|$)"
    r"|<[^<>]++>|%\(\w++\)s|(?<!\w)%[sdvq]\b|%[A-Z_]++%|%env\([^)]*+\)%|^__\w+__$|^@\w+@$"
    r"|(?<![\w$])\$(?:env:\w+|[A-Z_][A-Z\d_]*+|[a-z][A-Za-z_.]*+|[A-Z][A-Za-z]++|\d)(?![\w$!#])"
    r"|\[masked\]?"
)
_POINTER = re.compile(
    r"""(?x) (?:var|local|data|module|os|process|env|ENV|settings|config|secrets|self|this|params)
        [.\[] | (?:arn|vault|ssm|op|file|env|secretsmanager|classpath): | ref\+ | @Microsoft\.
    | (?:~|\.{0,2})(?:/[a-z_.][a-z\d_.-]*+){2,}$ | \./ | projects/ | [\w.]+\(.*\)$
    | !(?:Ref|Sub|GetAtt|ImportValue|Join|If|secret|vault|env|ENV)\b | \*[a-z_-]+$
    | (?:[*.•_…-]+|[xX]{3,}|\#[\da-f]{6})$"""
)
_ONLY_A_NAME = re.compile(r"[A-Z]+(?:_[A-Z]+)+")
_SMALL_WORDS = re.compile(
    r"(?i)(?<!\S)(?:the|an?|is|are|was|be|of|to|in|for|from|with|and|or|not|must|your|you|if|by|"
    r"that|this|see|use|used|when|via|as|at|it)(?!\S)|[ぁ-ん].*[、。]|[をがにのはでし]"
)


def is_literal(value: str) -> bool:
    """Whether this could be a credential itself, and not a placeholder or where one is kept."""
    value = value.strip().removeprefix("{noop}")[:300]
    if value.lower() in _NO_VALUE or _POINTER.match(value):
        return False
    if _ONLY_A_NAME.fullmatch(value) and certainty_of(value):
        return False
    rest = _INTERPOLATION.sub("", value)
    if rest != value:
        return any(map(is_made_up, rest.split()))
    return any(map(str.isalnum, value))


def is_made_up(value: str) -> bool:
    """Whether a word mixes letters with digits or marks as names, paths and versions do not."""
    if len(value) < 6 or not value.isascii() or re.search(r"[\s(){}<>\[\]]|://", value):
        return False
    if (
        len(value) > 11
        and value.isalpha()
        and len(re.findall("[a-z][A-Z]", value)) > len(value) / 5
    ):
        return True
    if re.fullmatch(r"(?:[A-Za-z]+|[a-z]\d+[a-z]?|\d+|(?i:[a-z]+(?:2|64|256|512)))", value):
        return bool(re.fullmatch(r"[a-z]{6,}2", value))
    if re.fullmatch(
        r"(?:[a-z]++\d?+[a-z]?+|\d++)(?:[-_./:]++(?:[a-z]++\d?+[a-z]?+|\d++))++", value
    ):
        return False
    return bool(re.search(r"[A-Za-z]", value) and re.search(r"\d|\w[!#%^&]|\w\*\w", value))


def is_sentence(value: str) -> bool:
    return bool(_SMALL_WORDS.search(value[:300])) or len(value.split()) > 6
