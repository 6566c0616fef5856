"""Rules for e-mail addresses and phone numbers."""

from crawlsift.algorithms.pii.clues import Clue
from crawlsift.algorithms.pii.numbers import END, NOT_A_REFERENCE, NUMBER, START, stands_apart
from crawlsift.algorithms.pii.rule import Check, Match, Rule, after, digits_of, unless

AT_SIGN = Clue("@", before=130, after=260)
_ESCAPED_AT = Clue("%40", before=70, after=260)
_BRACKETED_AT = Clue(["[({<", "aA", "tT", "])}>"], before=80, after=300, between=" ")
_SPELT_DOT = Clue([" ", "dD", "oO", "tT", " "], before=140, after=300)

_LETTER = "A-Za-zÀ-ÖØ-öø-ɏ"
_MAILBOX = rf"(?<![{_LETTER}\d@]) [{_LETTER}\d] (?:[{_LETTER}\d_+-]|[.'](?=\w)){{0,63}}+"
_HOST = rf"[{_LETTER}\d][{_LETTER}\d-]{{0,39}}"
_FILE_TYPE = "png|jpe?g|gif|svg|webp|avif|ico|bmp|tiff?|pdf|css|js|json|html?|php|txt|mp4|service"
# A change of case ends the domain, where a page's next word was joined to it.
_TOP_LEVEL = rf"(?!(?i:{_FILE_TYPE})\b) (?:[A-Z]?[a-z]{{2,18}}+|[A-Z]{{2,18}}+)"
_DOMAIN = rf"(?:{_HOST}\.){{1,5}} {_TOP_LEVEL} (?!\.(?i:{_FILE_TYPE})\b)"
_DOT = r"(?: \. | [ ]?[\[({<][ ]?(?i:dot|\.)[ ]?[\])}>][ ]? | [ ](?i:dot)[ ] )"
_DISGUISED_DOMAIN = rf"(?:{_HOST}{_DOT}){{1,4}} {_TOP_LEVEL}"
_COMMON_TOP_LEVEL = r"(?:com|org|net|edu|gov|cn|de|uk)\b"

EMAIL = Rule(
    "email",
    AT_SIGN,
    rf"(?!git@) {_MAILBOX} @ {_DOMAIN}",
    # The password in `scheme://user:password@host` has a rule of its own, which spares the host.
    unless(after(r":[/|]{2} [^\s/@|]* : [^\s/@|]*")),
)
EMAILS = (
    EMAIL,
    Rule("email", AT_SIGN, rf"{_MAILBOX} [ ]@[ ] (?:{_HOST}\.){{1,4}} {_COMMON_TOP_LEVEL}"),
    Rule("email", AT_SIGN, rf"{_MAILBOX} @ (?:{_HOST}\.){{0,3}} {_HOST} (?!\.){_DOT} {_TOP_LEVEL}"),
    Rule("email", _ESCAPED_AT, rf"{_MAILBOX} %40 {_DOMAIN}"),
    Rule(
        "email",
        _BRACKETED_AT,
        rf"{_MAILBOX} [ ]?[\[({{<][ ]?(?i:at)[ ]?[\])}}>][ ]? {_DISGUISED_DOMAIN}",
    ),
    Rule(
        "email",
        _SPELT_DOT,
        rf"""{_MAILBOX} (?:[ ]dot[ ]{_HOST})? [ ](?:at|AT)[ ] (?!(?:the|a)[ ])
        (?:{_HOST}[ ](?:dot|DOT)[ ]){{1,3}} {_COMMON_TOP_LEVEL}""",
    ),
)


def _has_digits(least: int, most: int) -> Check:
    return lambda match: least <= len(digits_of(match)) <= most


def _is_not_a_series(match: Match) -> bool:
    """Lottery draws and calendars are also rows of two-digit numbers, but rising ones."""
    pairs = match[0].split()
    return len(pairs) == 1 or pairs != sorted(pairs)


_AFTER_PHONE_LABEL = after(
    r"""(?: \b(?: (?:tele|cell)?phones? | t[eé]l | tel[eé]fon[eo]? | fon | (?:tele)?fax | mobile?
                | cell | call | hotline | helpline | whatsapp | sms | ph ) \b
          | 电话 | 電話 | 手机 | 手機 | 传真 | 傳真 | 热线 | 熱線 | 座机 | 致电 | 拨打 | 联系方式
          | тел(?:ефон)? | Тел(?:ефон)? | 전화 | [☎📞] )
    (?: [\s.:\#=*-] | number | nummer | no | nr | is | us | me | at | on | [号號码碼是为] ){0,8}
    (?: [\d()+][\d() -]{6,18} (?:[,;/、或]|or) [ ]? )?  # The second of two numbers.
    """
)
_DATE = r"(?:(?:19|20)\d\d [-./] \d\d? [-./] \d\d? | \d\d? [-./] \d\d? [-./] (?:19|20)\d\d) \b"
_YEARS = r"(?:19|20)\d\d [ ]?[-/][ ]? (?:19|20)\d\d \b"
_GAP = r"(?:[ ]?[-/][ ]?|[ .])"
# The longest number is taken, short of an hour or a date that follows it.
_LAST_DIGIT = r"(?![\dA-Za-wyz_%]|[.:]\d)"

PHONES = (
    Rule(
        "phone",
        NUMBER,
        rf"""(?=[\d(+]) {START} (?:
            (?:(?:\+|00)?86[ -]?)? 1[3-9]\d (?:[ -]?\d{{4}}[ -]?\d{{4}} | \d[ -]\d{{3}}[ -]\d{{4}})
          | (?:\+?1[ .-]?)? (?:\([2-9]\d\d\)[ -]? | [2-9]\d\d[./-][ ]?) [2-9]\d\d[ .-]?\d{{4}}
          | (?:\+?1[ -])? [2-9]\d\d[ ][2-9]\d\d-\d{{4}}
          | [48]00-(?:\d{{3}}-?\d{{4}} | \d{{4}}-\d{{3}})  # Chinese service lines.
        ) {END}""",
        NOT_A_REFERENCE,
    ),
    Rule(
        "phone",
        NUMBER,
        rf"""(?=[(+0]) (?<![\d+]) (?!\+\d+\.\d{{1,8}}\b(?![.-]\d) | \+\d{{1,3}}(?:[ .]\d{{3}})*[ .]000\b)
        (?: \(\+[1-9]\d{{0,2}}\) | \+[ ]?[1-9] | {START} 00[ ]?[1-9]\d{{0,2}}(?=[ (-]) )
        (?: (?:{_GAP}|[ -]?\(|\)[ -]?)? \d ){{7,14}} {_LAST_DIGIT}""",
        _has_digits(9, 17),
        unless(after(r"[\d)][ ](?=\+[ ]) | [=*^]")),
    ),
    # National numbers, by their trunk prefix.
    Rule(
        "phone",
        NUMBER,
        rf"""(?=[(0]) {START} (?!{_DATE}) (?: \(0[1-9]\d{{0,3}}\)[ -]? | 0[1-9]\d{{0,3}}(?!\.){_GAP} )
        \d{{3,8}} (?:[ -]\d{{2,4}}){{0,2}} {END}""",
        _has_digits(10, 12),
        NOT_A_REFERENCE,
    ),
    # Shapes that a row of a table can have too.
    Rule(
        "phone",
        NUMBER,
        rf"""(?=\d) {START} (?: (?:1[ ])? [2-9]\d\d[ ][2-9]\d\d[ ]\d{{4}} (?<!00)
                              | 0[1-9] (?:[ .]\d\d){{4}} ) {END}""",
        stands_apart,
        _is_not_a_series,
        NOT_A_REFERENCE,
    ),
    Rule(
        "phone",
        NUMBER,
        rf"""(?=[\d(+]) (?<![\d+]) (?!{_DATE}|{_YEARS}) \(?\+?\d
        (?: (?:{_GAP}|[ -]?\(|\)[ -]?)? \d ){{6,14}} {_LAST_DIGIT}""",
        _AFTER_PHONE_LABEL,
    ),
)
