"""Rules for numbers that can be checked: resident IDs, cards, IBANs and IP addresses."""

from ipaddress import ip_address, ip_network
from string import ascii_uppercase, digits, hexdigits

from crawlsift.algorithms.pii.clues import Clue
from crawlsift.algorithms.pii.rule import Match, Rule, after, digits_of, unless

NUMBER = Clue([digits] * 7, before=56, after=12, between=" .-/()")
_COUNTRY_AND_CHECK = Clue([ascii_uppercase, ascii_uppercase, digits, digits], before=4, after=64)
_DOTTED = Clue([".", digits, ".", digits, "."], before=12, after=16, between=digits)
_FIRST_HEXTET = Clue(["23", hexdigits, hexdigits, hexdigits, ":"], before=5, after=40)

START = r"(?<![\w$€£¥\#+]) (?<!\d[.,]) (?<![\dA-Z]-)"
"""Not within a word, a price, a decimal or a longer code."""
END = r"(?![\dA-Za-wyz_%元]|[.-]\d|\.[a-z]{3,4}\b)"
"""The same at a number's other end. An `x` may start a phone's extension."""

NOT_A_REFERENCE = unless(
    after(
        r"""(?: \b(?: (?<!to[ ])order | invoice | tracking | serial | part | item | model | sku
                    | ref | reference | isbn(?:-1[03])? | issn | doi | ean | upc | imei | patent
                    | id ) \b
              | (?-i:ID|Id|_id)
              | 订单 | 訂單 | 单号 | 單號 | 编号 | 編號 | 货号 | 型号 | 流水 | 序列 | 书号
              | 注册号 )
            (?: [ .:\#="] | number | no | id | is | [号號是为] ){0,6}
        | (?:://|www\.|\b10\.\d{4,5}/) (?:[!-~]*[/=_.-])? | \w/\w+/"""
    )
)
"""Passes a number that is neither called something harmless nor part of a URL or DOI."""

_AFTER_NUMBER = after(r"\d[ ]")


def stands_apart(match: Match) -> bool:
    """Not one of a row of numbers."""
    following = match.string[match.end() : match.end() + 2]
    return not (_AFTER_NUMBER(match) or (following[:1] == " " and following[1:].isdigit()))


def passes_mod_11(match: Match) -> bool:
    """The check character of a Chinese resident ID (ISO 7064, MOD 11-2)."""
    values = [10 if digit in "xX" else int(digit) for digit in match[0] if digit.isalnum()]
    return sum(value << place for place, value in enumerate(reversed(values))) % 11 == 1


def passes_luhn(match: Match) -> bool:
    values = [int(digit) for digit in reversed(digits_of(match))]
    return (sum(values[::2]) + sum(sum(divmod(2 * value, 10)) for value in values[1::2])) % 10 == 0


def _passes_mod_97(match: Match) -> bool:
    iban = match[0].replace(" ", "").replace("-", "")
    return int("".join(str(int(character, 36)) for character in iban[4:] + iban[:4])) % 97 == 1


RESIDENT_ID = r"""(?:1[1-5]|2[1-3]|3[1-7]|4[1-6]|5[0-4]|6[1-5]|71|8[1-3]) \d{4} [ -]?
    (?:18|19|20)\d\d [ ]? (?:0[1-9]|1[0-2]) (?:0[1-9]|[12]\d|3[01]) [ -]? \d{3}[\dXx]"""
_ISSUER = r"(?= 4 | 5[1-5] | 2(?:22[1-9]|2[3-9]|[3-6]|7[01]|720) | 35 | 6011 | 6[245] )"

_IBAN_COUNTRIES = {
    15: "NO",
    16: "BE",
    18: "DK FI FK FO GL NL SD",
    19: "MK SI",
    20: "AT BA EE KZ LT LU MN XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA",
    23: "AE GI IL IQ OM SO TL",
    24: "AD CZ ES MD PK RO SA SE SK TN VG",
    25: "LY PT ST",
    26: "IS TR",
    27: "BI DJ FR GR IT MC MR SM",
    28: "AL AZ BY CY DO GT HN HU LB NI PL SV",
    29: "BR EG PS QA UA",
    30: "JO KW MU YE",
    31: "MT SC",
    32: "LC",
    33: "RU",
}
_IBAN_SHAPES = "|".join(
    rf"(?:{countries.replace(' ', '|')}) \d\d (?:[ -]?[A-Z\d]){{{length - 4}}}"
    for length, countries in _IBAN_COUNTRIES.items()
)
IBAN = Rule(
    "iban", _COUNTRY_AND_CHECK, rf"(?=[A-Z]) (?=..\d\d) (?:{_IBAN_SHAPES}) (?!\d)", _passes_mod_97
)

# Listed here because `is_global` changes between releases of Python.
_NOT_PUBLIC = [
    ip_network(network)
    for network in (
        *("0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16"),
        *("172.16.0.0/12", "192.0.0.0/24", "192.0.2.0/24", "192.168.0.0/16", "198.18.0.0/15"),
        *("198.51.100.0/24", "203.0.113.0/24", "224.0.0.0/3", "2001:db8::/32", "3fff::/20"),
    )
]
_AFTER_NETWORK_WORD = after(
    r"(?:\b(?:ip|ipv4|ips|dns|addr|host|ping|proxy|nameserver|inet)\b | :// | @ | 地址 | 服务器) .*"
)
_AFTER_VERSION_WORD = after(
    r"""(?: \b(?: versions? | ver | v | build | release | firmware | update | driver | sections?
                | chapter | clause | paragraph | table | figure | oid | ec ) \b | [§第] | 版本 )
        (?: [ .:="] | is | to | [号为是] ){0,4}
    | [a-z][/-]"""
)


def is_public(match: Match) -> bool:
    try:
        address = ip_address(match[0])
    except ValueError:
        return False
    return not any(address in network for network in _NOT_PUBLIC)


def _is_no_version(match: Match) -> bool:
    """Versions and sections have small parts, or a zero second, where few addresses do."""
    parts = [int(part) for part in match[0].split(".")]
    is_large = parts[1] > 0 and max(parts[:2]) > 30 and parts[2:] != [0, 0]
    return not _AFTER_VERSION_WORD(match) and (is_large or bool(_AFTER_NETWORK_WORD(match)))


NUMBERS = (
    Rule("id_number", NUMBER, rf"(?=[1-8]) (?<!\d) {RESIDENT_ID} (?!\d)", passes_mod_11),
    Rule(
        "card",
        NUMBER,
        rf"""(?=[2-6]) {START} (?: {_ISSUER} (?: \d{{16}} | \d{{4}} (?:[ .-]\d{{4}}){{3}} )
            | 3[47]\d\d [ -]? \d{{6}} [ -]? \d{{5}} | 3[068]\d\d [ -] \d{{6}} [ -] \d{{4}} )
        {END}""",
        passes_luhn,
        NOT_A_REFERENCE,
    ),
    # UnionPay's long numbers have a rule of their own, or a security code would spoil the check.
    Rule(
        "card",
        NUMBER,
        rf"(?=[6]) (?=62) {START} \d{{4}} (?:[ -]?\d){{15}} {END}",
        passes_luhn,
        NOT_A_REFERENCE,
    ),
    IBAN,
    Rule(
        "ip_address",
        _DOTTED,
        r"(?=[1-9]) (?<!\w) (?<!\d\.) \d{1,3} (?:\.\d{1,3}){3} (?!\w|\.\d|-[a-z])",
        is_public,
        _is_no_version,
    ),
    Rule(
        "ip_address",
        _FIRST_HEXTET,
        r"(?<!\w) (?<![\da-f:]:) [23][\da-fA-F]{3} (?:::?[\da-fA-F]{1,4}){2,7} (?!\w|:[\da-f])",
        is_public,
    ),
)
