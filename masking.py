"""Masks what looks like a credential, in text that leaves the user's private folders or outlives its source.

The text may be long and hostile, so the time is linear in its length: a pattern takes all that it has scanned, or
cannot start again inside it, or has a bound. It imports only the standard library.
"""

import re
import shlex
from collections.abc import Iterator, Sequence

MASK = "***"

_Span = tuple[int, int]  # where a secret starts and ends

_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(.*?)(?=-----END |\Z)", re.DOTALL)
_TOKEN = re.compile(
    r"""(?<![A-Za-z0-9])(?:
        (?:sk-|[sr]k_(?:live|test)_|whsec_|github_pat_|glpat-|xox[a-z]-|xapp-|xai-|pplx-|AIza|ya29\.|pypi-AgE)[\w-]{10,}+
        | (?:gh[pousr]|hf|npm|gsk|r8|do[opr]_v1|shpat)_[A-Za-z0-9]{20,}+
        | (?:AKIA|ASIA)[A-Z0-9]{16}
        | (?<![\w-])(?:eyJ|SG\.)[\w-]{8,}+\.[\w.-]{8,}+
        | (?: (?<=hooks\.slack\.com/services/) | (?<=discord\.com/api/webhooks/) ) [\w/-]++
        | (?<=api\.telegram\.org/)bot[\w:-]++
    )""",
    re.VERBOSE | re.ASCII,
)
_AUTHORIZATION = re.compile(
    r"""(?: (?P<header> authorization \\?["']? [ ]{0,9} [:=] [ ]{0,9} \\?["']? (?:[a-z-]{1,20}[ ]{1,9})?+ )
          | \b bearer [ ]{1,9} )
        (?P<value> [\w.~+/=:-] [\w.~+/=:|%!@#$^*-]*+ )""",
    re.VERBOSE | re.IGNORECASE,
)
_COOKIES = re.compile(r"""\bcookie:[ ]{0,9}([\w.-]{1,100}=[^\n"'\\]++)""", re.IGNORECASE)
_URL_LOGIN = re.compile(
    r"""://(?P<user>[^\s/:\[]{0,500}?)
        (?: : (?P<password> [^\s/]*  |  (?!\d*+/|\$) [^\s@"']{1,200} ) )? @""",  # after a port, a slash begins the path
    re.VERBOSE,
)
_USER_FLAG = re.compile(
    r"""(?<![^\s"'])(?:-[sSLfkivn]{0,6}u[ ]?|--(?:proxy-)?user[ =])["']?(?P<user>[\w.@-]++):(?P<password>[^\s"']*+)"""
)
# Programs that take a secret after a flag, or a word, which says nothing of it. A bare -p makes MySQL's ask for one.
_OWN_FLAG = re.compile(
    r"""\b(?: (?:mysql|mariadb)[\w-]{0,10} [ ] (?:[^\n;|&]{0,300}?[ ])?? (?P<quote>["'])? -p (?=\S)
            | (?: (?:docker|podman|buildah|skopeo|oras|registry|az|oc|cf)[ ]login | mongo[a-z]{0,7} )
              [ ] (?:[^\n;|&]{0,300}?[ ])?? -p [ =]?
            | sshpass [ ] -p [ ]?
            | redis-cli [ ] (?:[^\n;|&]{0,300}?[ ])?? -a [ ]
            | sqlcmd [ ] (?:[^\n;|&]{0,300}?[ ])?? -P [ ]?
            | (?:wandb|vault) [ ] login [ ] (?:--[\w-]{1,20}[ ]){0,3} (?=\w{8}|hvs\.) )""",
    re.VERBOSE,
)

_NAME = re.compile(
    r"""(?<![\w.-]) (?P<name>[\w.-]++)
        (?: (?P<equals> [ \t]{0,9} =(?!=) [ \t]{0,9} )
          | (?P<colon> \\?["']? [ \t]{0,9} : [ \t]{0,9} )
          | (?P<space> ["']?,[ ]? | [ \t]{1,9} ) (?!["']?--|-\w\b) )""",  # the comma is for a list of arguments
    re.VERBOSE,
)
_HINT = re.compile("key|token|secret|pass|pwd|auth|credential", re.IGNORECASE)
_WORD = re.compile(r"[A-Z]?[a-z]++|[A-Z]+(?![a-z])")  # of snake_case, kebab-case and camelCase
_SECRET_WORD = re.compile(  # alone, or run together with another, as in "authtoken" and Java's -Dpassword
    r"[a-z]{0,30}(?:token|secrets?|passwords?|passwd|passphrase)"
    r"|(?:[dp]?api|access|secret|private|auth|app|license|master|d)?key"
)
_SECRET_ENDING = re.compile(r"(?:api|access|auth)-?(?:key|token)s|pass|pwd")
_DOUBTFUL_WORDS = ("keys", "tokens", "auth", "credential", "credentials")  # their values are often no secrets
_EVERYDAY_WORDS = ("key", "token")  # as in "unexpected token: }"
_SETTING = re.compile(r"\b(?:config(?:ure)? set|config --global) \S*\Z")  # comes before a setting's name
# In JSON: the quote that ends a name which may be a secret's, and its value if that is a text or a list of texts.
_MEMBER = re.compile(
    rb""" " (?<= (?:key|eys|ken|ret|ets|ord|rds|swd|ase|ion|..\d) " ) \s*+ : \s*+
        (?P<value> " (?:[^"\\]|\\.)++ "  |  \[ (?: \s*+ " (?:[^"\\]|\\.)*+ " \s*+ ,? )++ \] )""",
    re.VERBOSE | re.IGNORECASE,
)

_SHELL_QUOTE = "'\"'\"'"  # how `shlex.quote` writes a ' between others
_QUOTES = (_SHELL_QUOTE, '\\"', '"', "'")
_UP_TO_QUOTE = {
    _SHELL_QUOTE: re.compile(r"[^'\n]*+"),
    '\\"': re.compile(r'(?:[^\\\n]|\\(?!"))*+'),
    '"': re.compile(r'(?:[^"\\\n]|\\.)*+'),
    "'": re.compile(rf"(?:[^'\n]|{_SHELL_QUOTE})*+"),
}
_BARE_VALUE = re.compile(r"""(?:[^\s"'\\;,)}]|[;,)}](?=[^\s"'])|\\[^"])*+""")
_QUERY_VALUE = re.compile(r"""[^\s"'&#]*+""")
_NO_SECRET = re.compile(r"[-+]?\d++(?:\.\d++)?(?:e-?\d{1,3})?|\$\{?[A-Z_][A-Z0-9_]*+\}?|[{\[(]?")  # numbers, $VARIABLES


def mask(text: str) -> str:
    """Puts `***` for well-known kinds of token, bearer headers, logins in URLs, and the value of a flag or variable
    whose name has the word key, token, secret or password. Numbers stay.

    Mask a text before you cut it, or the start of a token may no longer look like one.
    """
    pieces, copied = list[str](), 0
    for start, end in _spans(text):
        pieces += text[copied:start], MASK
        copied = end
    return "".join([*pieces, text[copied:]])


def mask_arguments(argv: Sequence[str]) -> list[str]:
    """Masks a command as a whole, since only the argument before a secret may show that it is one."""
    line = shlex.join(argv)
    if (masked := mask(line)) == line:
        return list(argv)
    try:
        return shlex.split(masked)
    except ValueError:  # a secret with no clear end took a closing quote with it
        return [mask(argv[0]), MASK]


def mask_members(document: bytes) -> bytes:
    """Puts `***` for the texts of each member of a JSON document whose name, such as api_key, is a secret's."""
    pieces, copied = list[bytes](), 0  # not `sub`, which would copy a huge document twice even if it has no secret
    for found in _MEMBER.finditer(document):
        name = document[document.rfind(b'"', 0, found.start()) + 1 : found.start()].decode(errors="replace")
        if _is_secret_member(name):
            masked = f'["{MASK}"]' if found["value"].startswith(b"[") else f'"{MASK}"'
            pieces += document[copied : found.start("value")], masked.encode()
            copied = found.end()
    return b"".join([*pieces, document[copied:]])


def _is_secret_member(name: str) -> bool:
    words = [word.lower() for word in _WORD.findall(name)]
    if words in ([], ["key"]):
        return False
    return bool(_SECRET_WORD.fullmatch(words[-1])) or words[-1] == "authorization" or words[-2:] == ["api", "keys"]


def secrets_in(argv: Sequence[str]) -> set[str]:
    """The values that are masked in a command's line."""
    line = shlex.join(argv)
    return {line[start:end].replace(_SHELL_QUOTE, "'") for start, end in _spans(line)}


def _spans(text: str) -> list[_Span]:
    """Returns where the secrets are, in order. Spans that touch or overlap are joined."""
    spans: list[_Span] = []
    for start, end in sorted([*_by_shape(text), *_logins(text), *_after_own_flags(text), *_after_names(text)]):
        if _NO_SECRET.fullmatch(text, start, end):
            continue
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(spans[-1][1], end)
        else:
            spans.append((start, end))
    return spans


def _looks_random(value: str) -> bool:
    """Whether a value looks generated, unlike a word or words such as sk-learn-pipeline."""
    return len(value) >= 8 and re.search(r".[A-Z0-9]|[a-z]{20}", value) is not None


def _by_shape(text: str) -> Iterator[_Span]:
    """Yields the private keys, cookies, well-known tokens and authorization headers."""
    yield from (found.span(1) for pattern in (_PRIVATE_KEY, _COOKIES) for found in pattern.finditer(text))
    yield from (found.span() for found in _TOKEN.finditer(text) if _looks_random(found[0]))
    for found in _AUTHORIZATION.finditer(text):
        if found["header"] or _looks_random(found["value"]):
            yield found.span("value")


def _logins(text: str) -> Iterator[_Span]:
    """Yields the passwords in URLs and after -u, and a user's name where it looks like a token."""
    for found in (*_URL_LOGIN.finditer(text), *_USER_FLAG.finditer(text)):
        user, password = found["user"], found["password"]
        if password:
            yield found.span("password")
        if _looks_random(user) and (not password or (len(user) >= 16 and "@" not in user)):
            yield found.span("user")


def _value_at(text: str, start: int, open_quote: str | None = None) -> _Span:
    """Returns the span of the value that starts here, without its quotes. An `open_quote` began before its name."""
    pattern = _UP_TO_QUOTE[open_quote] if open_quote else _BARE_VALUE
    if quote := next((quote for quote in _QUOTES if text.startswith(quote, start)), None):
        pattern, start = _UP_TO_QUOTE[quote], start + len(quote)
    value = pattern.match(text, start)
    return value.span() if value else (start, start)


def _after_own_flags(text: str) -> Iterator[_Span]:
    """Yields the secrets that some programs take after a flag such as -p."""
    position = 0
    while found := _OWN_FLAG.search(text, position):
        start, position = _value_at(text, found.end(), found["quote"])
        yield start, position


def _needs_a_random_value(found: re.Match[str]) -> bool | None:
    """Whether a name leaves it in doubt that its value is a secret. None if it names no secret at all."""
    name = found["name"]
    if not _HINT.search(name) or name == "PWD" or not (words := [word.lower() for word in _WORD.findall(name)]):
        return None
    is_among_words = found["space"] and not name.startswith("-")
    # There, and before a colon, only the last word counts, or every "KeyError:" would lose its message.
    telling = words[-1:] if found["colon"] or is_among_words else words
    is_clear = any(map(_SECRET_WORD.fullmatch, telling))
    if not is_clear and not found["colon"]:
        is_clear = bool(_SECRET_ENDING.fullmatch("-".join(words[-2:])) or _SECRET_ENDING.fullmatch(words[-1]))
    if not is_clear and words[-1] not in _DOUBTFUL_WORDS:
        return None
    if is_among_words and not _SETTING.search(found.string[max(found.start() - 100, 0) : found.start()]):
        return True if is_clear and len(words) > 1 else None
    return not is_clear or bool(found["colon"] and name.lower() in _EVERYDAY_WORDS)


def _value_after(found: re.Match[str]) -> _Span:
    text, start = found.string, found.end()
    before = text[max(found.start() - 4, 0) : found.start()]
    if before.endswith(("?", "&")) and (value := _QUERY_VALUE.match(text, start)) and value[0]:
        return value.span()
    is_quoted_with_its_name = found["equals"] and before.endswith(("'", '"')) and "c " not in before  # not `sh -c`
    return _value_at(text, start, before[-1] if is_quoted_with_its_name else None)


def _after_names(text: str) -> Iterator[_Span]:
    """Yields the values of flags, variables and keys whose names say that they are secret."""
    if not _HINT.search(text):
        return
    position = 0
    while found := _NAME.search(text, position):
        position = found.end()
        if (is_in_doubt := _needs_a_random_value(found)) is None:
            continue
        start, position = _value_after(found)
        if not is_in_doubt or _looks_random(text[start:position]):
            yield start, position
        elif found["space"] and found["space"].isspace():  # that word may be a name itself
            position = found.end()
