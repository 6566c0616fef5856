"""Rules for stated passwords, API keys and private keys."""

import re
from string import ascii_letters, ascii_uppercase, digits

from crawlsift.algorithms.pii.clues import Clue
from crawlsift.algorithms.pii.contacts import AT_SIGN, USER
from crawlsift.algorithms.pii.rule import Match, Rule

_PASSWORD = Clue(["sS", "sS", "wWcCpP", "oOdDhH"], before=8, after=96)
_PWD = Clue(["pP", "wW", "dD"], before=4, after=96)
_CHINESE_PASSWORD = Clue(["密口", "码碼令"], before=2, after=96)
_TOKEN = ascii_letters + digits + "_-+"
# A long word with a capital or a digit inside it.
_RANDOM_WORD = Clue(
    [_TOKEN, ascii_letters + digits, ascii_uppercase + digits, *[_TOKEN] * 9], before=64, after=48
)
_BEGIN = Clue("-BE", before=8, after=1 << 31)

_PLACEHOLDER = re.compile(
    r"""[$%{<\[(/~]  # A variable, a template or a path.
    | (?:your|my|the|new|old|some|enter|db|user)? [_ -]? (?:pass(?:word|wd)?|pwd) (?:[_ -]?here)? $
    | (?:your|enter|insert|replace)[_ -] | [*x.•_-]+$ | https?:
    | (?:string|text|none|null|true|false|required|optional|empty|blank|hidden|undefined|yes)$""",
    re.IGNORECASE | re.VERBOSE,
)
_CODE = re.compile(r"[\w.:>-]+[(\[] | [A-Za-z_]+ (?:(?:[._/-]|->)[A-Za-z_]+\d?)+ $", re.VERBOSE)
_QUANTITY = re.compile(r"\d\d?(?:[-~]\d\d?|-[a-z]+)$")


def _is_no_placeholder(match: Match) -> bool:
    return not _PLACEHOLDER.match(match["value"])


def _is_password(match: Match) -> bool:
    """A value in quotes, one that no word could be, or a word alone after a colon."""
    value = match["value"]
    if match["quote"]:
        return match.string.startswith(match["quote"], match.end())
    if _CODE.match(value) or _QUANTITY.match(value):
        return False
    if re.search(r"[\d@#$%^&*+!]", value):
        return True
    ends_line = match.string[match.end() : match.end() + 1] in ("", "\n", "。")
    return ends_line and value.islower() and match["link"].strip(" ") in (":", "是", "为", "為")


def looks_random(match: Match) -> bool:
    value = match["value"]
    return bool(re.search(r"\d", value) and re.search("[A-Za-z]", value)) and len(set(value)) > 7


_LINK = r"""["']? (?P<link> [ ]{0,2} (?:=>|:=|[:=]|[ ]is:?[ ]|[是为為]:?) \s{0,2} )"""
_QUOTED = r"""(?: (?!["'`])[!-~] ){4,64}+ (?=["'`]) | (?: (?!password)[a-z\d]{1,12}+[ ]? ){3,6}+"""
# Up to a space or the next parameter, less the punctuation of the sentence around it.
_BARE = r"""(?!=) (?: (?!&\w{1,16}=|["'`<,;])[!-~] ){3,63} (?![.:?)}\]"'`<,;])[!-~]
    (?= [.:?)}\]]{0,3} (?:[^!-~]|["'`<,;&]|\Z) )"""
_STATED = rf"""{_LINK} (?P<quote>["'`])? (?P<value> (?(quote) (?:{_QUOTED}) | {_BARE} ) )"""

_IN_URL = Rule(
    "password",
    AT_SIGN,
    rf"{USER} (?P<value> (?:(?![/?\"])[!-~]){{1,64}} ) @[\w\[]",
    _is_no_placeholder,
)
PASSWORDS = (
    _IN_URL,
    *(
        Rule("password", clue, label + _STATED, _is_no_placeholder, _is_password)
        for clue, label in [
            (_PASSWORD, "(?i:pass(?:wor[dt]|wd|code|phrase))"),
            (_PWD, "(?i:pwd)"),
            (_CHINESE_PASSWORD, "(?:密[码碼]|口令)"),
        ]
    ),
)

_KEY_SHAPES = r"""
    (?:AKIA|ASIA) [A-Z2-7]{16} \b | LTAI [A-Za-z\d]{12,20} \b | AKID [A-Za-z\d]{32} \b
  | (?:gh[pousr]|hf|npm|gsk|[sr]k_live|[sr]k_test|whsec) _ [A-Za-z\d]{24,}
  | (?:github_pat_|glpat-|AIza|xox[abprs]-|sk-ant-|sk-proj-|pypi-AgE|GOCSPX-) [\w-]{20,}
  | sk- [A-Za-z\d]{32,} | SG\. [\w-]{22} \. [\w-]{43}
  | (?<![_-]) eyJ [\w-]{13,}+ \. eyJ [\w-]++ \. [\w-]*  # A JSON Web Token.
"""
_CROSSED_OUT = r"[\w-]{3,12} [xX]{12}"
VENDOR_KEY = Rule(
    "key",
    _RANDOM_WORD,
    rf"(?=[AGLSeghnprswx]) (?<![A-Za-z\d]) (?!{_CROSSED_OUT}) (?:{_KEY_SHAPES})",
)
KEYS = (
    VENDOR_KEY,
    Rule(
        "key",
        _RANDOM_WORD,
        r"""(?=[AaBbPpSsTt]) (?i: (?: (?:api|app|access|secret|private|auth)[ _-]?key
                                    | secret | token )
                 ["']? [ ]{0,2} (?:=>|[:=]|is[ ]) [ ]{0,2} ["']? | bearer[ ] )
        (?P<value> [\w+/-]{16,}+ (?:\.[\w+/-]++)*+ ={0,2} ) (?!\()""",
        looks_random,
        _is_no_placeholder,
    ),
    Rule(
        "key",
        _BEGIN,
        r"""-----BEGIN [A-Z ]{1,12} PRIVATE[ ]KEY (?:[ ]BLOCK)? -----
        (?= [\s\S]{0,200}? [A-Za-z\d+/]{32} )
        (?: (?:(?!-----)[\s!-~])*+ -----END [A-Z ]{1,32} -----
          | (?: (?:\s|\\[nr])*+ (?:[A-Za-z\d+/=]{16,}+ | [\w-]{1,16}:[ ].*) )++ )  # Cut short.
        """,
    ),
)
