"""Rules for e-mail addresses and phone numbers."""

from crawlsift.algorithms.pii.clues import Clue
from crawlsift.algorithms.pii.numbers import END, NOT_A_REFERENCE, NUMBER, START, stands_apart
from crawlsift.algorithms.pii.rule import Check, Match, Rule, after, digits_of, unless

AT_SIGN = Clue("@", before=136, after=260)
_ESCAPED_AT = Clue("%40", before=70, after=260)
_BRACKETED_AT = Clue(["[({<", "aA", "tT", "])}>"], before=80, after=300, between=" ")
_SPELT_DOT = Clue([" ", "dD", "oO", "tT", " "], before=140, after=300)

USER = r":[/|]{2} [\w.%+@-]{0,60} : (?!\d+[/|?])"
"""A URL from the end of its scheme to the start of a password."""

_LETTER = "A-Za-zÀ-ÖØ-öø-ɏЀ-џ"
_MAILBOX = rf"(?<![{_LETTER}\d@]) [{_LETTER}\d] (?:[{_LETTER}\d_+\u200b-]|[.'](?=\w)){{0,63}}+"
_HOST = rf"[{_LETTER}\d][{_LETTER}\d-]{{0,39}}"
_FILE_TYPE = "png|jpe?g|gif|svg|webp|avif|ico|bmp|tiff?|pdf|css|js|json|html?|php|txt|mp4|service"
# A change of case ends the domain, where a page's next word was joined to it.
_TOP_LEVEL = rf"(?!(?i:{_FILE_TYPE})\b) (?:[a-z]{{2,18}}+|[A-Z]{{2,18}}+|Com|Net|Org|Edu|Cn|рф)"
_TITLE_CASE = rf"""(?:(?=[A-Z]){_HOST}\.){{1,5}}
    (?!(?i:{_FILE_TYPE})\b) [A-Z][a-z]{{1,17}}+ (?!\.[a-z])"""
_DOMAIN = rf"(?: {_TITLE_CASE} | (?:{_HOST}\.){{1,5}} {_TOP_LEVEL} ) (?!\.(?i:{_FILE_TYPE})\b)"
_DOT = r"(?: \. | [ ]?[\[({<][ ]?(?i:dot|\.)[ ]?[\])}>][ ]? | [ ](?i:dot)[ ] )"
_DISGUISED_DOMAIN = rf"(?:{_HOST}{_DOT}){{1,4}} {_TOP_LEVEL}"
_COMMON_TOP_LEVEL = r"(?:com|org|net|edu|gov|cn|de|uk)\b"

EMAIL = Rule(
    "email",
    AT_SIGN,
    rf"(?!git@) {_MAILBOX} @ {_DOMAIN}",
    # The password in `scheme://user:password@host` has a rule of its own, which spares the host.
    unless(after(rf"{USER} [!$-.0-9:;=A-z|~]*")),
)
EMAILS = (
    EMAIL,
    Rule(
        "email",
        AT_SIGN,
        rf"""{_MAILBOX} (?: [ ]@[ ] (?:{_HOST}\.){{1,4}} {_COMMON_TOP_LEVEL}
                          | @ (?:{_HOST}\.){{0,3}} {_HOST} (?!\.){_DOT} {_TOP_LEVEL} )""",
    ),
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


_DATE = r"(?:(?:19|20)\d\d [-./] \d\d? [-./] \d\d? | \d\d? [-./] \d\d? [-./] (?:19|20)\d\d) \b"
_YEARS = r"(?:19|20)\d\d [ ]?[-/][ ]? (?:19|20)\d\d \b"
_GAP = r"(?:[ ]?[-/][ ]?|[ .])"
_NEXT_DIGIT = rf"(?: (?: (?<!\d{{7}}){_GAP} | - | [ -]?\( | \)[ -]? )? \d )"
# The longest number is taken, short of an hour or a date that follows it.
_LAST_DIGIT = r"(?![\dA-Za-wyz_%]|[.:]\d)"
_ANY_NUMBER = (
    rf"(?!{_DATE}|{_YEARS}) (?:\((?=\+?\d{{1,5}}\)))? \+?\d {_NEXT_DIGIT}{{6,14}} {_LAST_DIGIT}"
)
_LABEL = r"""(?=[TtPpFfMmCcHhWw电電手传傳热熱座致拨联Тт전☎📞])
    (?: \b(?i: (?:tele|cell)?phones? | t[eé]l | tel[eé]fon[eo]? | fon | (?:tele)?fax | mobile?
             | cell | call | hotline | helpline | whatsapp ) (?![A-Za-z])
      | [电電][ ]{0,4}[话話] | 手[ ]{0,4}[机機] | [传傳][ ]{0,4}真 | 热线 | 熱線 | 座机
      | 致电 | 拨打 | 联系方式 | [Тт]ел(?:ефон)? | 전화 | [☎📞] )
    (?i: [\s.:\#=*(-] | number | nummer | no | nr | is | us | me | at | on
       | [号號码碼是为] ){0,8}?"""
_OR = r"(?: [ ]?(?:[,;/、或]|or)[ ]? | [ ]{1,3} )"

PHONES = (
    # China and North America.
    Rule(
        "phone",
        NUMBER,
        rf"""(?=[0-9(+]) {START} (?:
            (?:(?:\+|00)?86[ -]?)? 1[3-9]\d (?:[ -]?\d{{4}}[ -]?\d{{4}} | \d[ -]\d{{3}}[ -]\d{{4}})
          | (?:\+?1[ .-]?)? (?: \([2-9]\d\d\)[ -]? [2-9]\d\d[ .-]? | [2-9]\d\d[ ./-] [2-9]\d\d-
                              | [2-9]\d\d[.-] [2-9]\d\d[ .]? ) \d{{4}}
          | [48]00-(?:\d{{3}}-?\d{{4}} | \d{{4}}-\d{{3}}) | 400\d-\d{{3}}-\d{{3}}
        ) {END}""",
        NOT_A_REFERENCE,
    ),
    # With a country code, unless it is a signed decimal, a round amount or part of a sum.
    Rule(
        "phone",
        NUMBER,
        rf"""(?=[(+0]) (?<![\d+])
        (?! \+\d{{1,3}} (?: \.\d{{1,8}}\b(?![.-]\d) | (?:[ .]\d{{3}}){{1,3}}[ .]000\b ) )
        (?: \(\+[1-9]\d{{0,2}}\) | \+[1-9] | (?<![\d)=][ ]) \+[ ][1-9]
          | {START} (?<!/) 00[ ]?[1-9]\d{{0,2}}(?=[ (-]) )
        {_NEXT_DIGIT}{{7,14}} {_LAST_DIGIT}""",
        _has_digits(9, 17),
    ),
    # With the trunk prefix that most countries dial at home.
    Rule(
        "phone",
        NUMBER,
        rf"""(?=[(0]) {START} (?! {_DATE} | \d{{3}}(?:[ ]\d{{3}}){{3}} )
        (?: \(0[1-9]\d{{0,3}}\)[ -]? | 0[1-9]\d{{0,3}}(?!\.){_GAP} )
        (?: \d{{7,8}} | \d{{3,6}} (?:[ -]\d{{2,4}}){{0,2}} ) (?:-\d{{1,4}})? {END}""",
        _has_digits(10, 15),
        NOT_A_REFERENCE,
    ),
    # Shapes that a row of a table can have too.
    Rule(
        "phone",
        NUMBER,
        rf"""(?=[0-9]) {START} (?: (?:1[ ])? [2-9]\d\d[ ][2-9]\d\d[ ]\d{{4}} (?<!00)
                                | 0[1-9] (?:[ .]\d\d){{4}} ) {END}""",
        stands_apart,
        _is_not_a_series,
        NOT_A_REFERENCE,
    ),
    # Any number after a label, and the two that may be listed with it.
    Rule(
        "phone",
        NUMBER,
        rf"""{_LABEL} (?P<value>{_ANY_NUMBER})
        (?: {_OR} (?P<value2>{_ANY_NUMBER}) (?: {_OR} (?P<value3>{_ANY_NUMBER}) )? )?""",
    ),
)
