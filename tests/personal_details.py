"""Details to find and look-alikes to leave. Every value is reserved for examples or made up."""

import hashlib
from string import ascii_letters, ascii_uppercase, digits


def noise(length, alphabet=ascii_letters + digits):
    """Key-like text is made at run time, so that secret scanners find none in the source."""
    drawn = hashlib.shake_128(f"{length}{alphabet}".encode()).digest(length)
    return "".join(alphabet[byte % len(alphabet)] for byte in drawn)


def full_width(text):
    return "".join("\u3000" if letter == " " else chr(ord(letter) + 0xFEE0) for letter in text)


def private_key(name, body=None, line="\n"):
    body = body or f"{noise(64)}\n{noise(63)}+\n{noise(22)}=="
    title = f"{name} KEY"
    return f"-----BEGIN {title}-----\n{body}\n-----END {title}-----".replace("\n", line)


HEX = "0123456789abcdef"

# Found wherever they stand.
VALUES = {
    "email": [
        "info@example.com",
        "first.last+news@mail.example.co.uk",
        "SALES@EXAMPLE.ORG",
        "Help@Example.Com",
        "Help@Example.Info",
        "Help@Mail.Company.Test",
        "Help@Example.Co.uk",
        "почта@пример.рф",
        "почта@example.ru",
        "info\u200b@example.com",
        "l'atelier@example.org",
        "büro@bücher.example",
        "13800138000@example.cn",
        "a_b-c@x.test",
        full_width("info@example.com"),
        "info＠example.com",
        "info%40example.com",
        "info @ example.com",
        "info[at]example.com",
        "info (at) example (dot) org",
        "info [AT] mail [DOT] example [DOT] org",
        "info@example[.]com",
        "info at example dot com",
    ],
    "phone": [
        "13800138000",
        "138 0013 8000",
        "138-0013-8000",
        "1380 013 8000",
        "+8613800138000",
        "+86 138 0013 8000",
        "(+86) 138-0013-8000",
        "0086-10-55550100",
        full_width("138 0013 8000"),
        "010-55550100",
        "010—55550100",
        "（021）5555 0100",
        "0755-55550100-801",
        "400-555-0100",
        "(202) 555-0143",
        "(202)555-0143",
        "202-555-0143",
        "202.555.0143",
        "202 555 0143",
        "202\u2011555\u20110143",
        "1-800-555-0199",
        "+1 (202) 555-0143",
        "+12025550143",
        "+1.2025550143",
        "+44 20 7946 0958",
        "+44 (0)20 7946 0958",
        "020 7946 0958",
        "07700 900123",
        "+49 30 23125 000-12",
        "030 / 23125123",
        "+33 1 99 00 12 34",
        "01 99 00 12 34",
        "01.99.00.12.34",
        "+61 491 570 156",
        "(02) 5550 1234",
        "+852 5555 0100",
        "+81-3-5555-0100",
    ],
    "id_number": [
        "11010519491231002X",
        "11010519491231002x",
        "110105 19491231 002X",
        "440524188001010014",
        full_width("11010519491231002X"),
    ],
    "card": [
        "4111.1111.1111.1111",
        "4111111111111111",
        "4111 1111 1111 1111",
        "4242-4242-4242-4242",
        "5555 5555 5555 4444",
        "2223003122003222",
        "3782 822463 10005",
        "378282246310005",
        "3056 930902 5904",
        "6011111111111117",
        "3566002020360505",
        "6200 0000 0000 0005",
        "6205 5000 0000 0000 004",
        full_width("4111 1111 1111 1111"),
    ],
    "iban": [
        "GB82 WEST 1234 5698 7654 32",
        "GB82WEST12345698765432",
        "DE89 3704 0044 0532 0130 00",
        "FR14 2004 1010 0505 0001 3M02 606",
        "NO93 8601 1117 947",
        "BE68 5390 0754 7034",
        "MT84 MALT 0110 0001 2345 MTLC AST0 01S",
    ],
    # Documentation ranges are not public. These are sinks and a retired relay, and nobody's own.
    "ip_address": ["192.88.99.1", "192.175.48.6", "2620:4f:8000::6", "2001:4:112:0:0:0:0:1"],
    "key": [
        "AKIA" + noise(16, ascii_uppercase + "234567"),
        "LTAI" + noise(20),
        "ghp_" + noise(36),
        "github_pat_" + noise(22) + "_" + noise(59),
        "glpat-" + noise(20),
        "AIza" + noise(35),
        "hf_" + noise(34, ascii_letters),
        "xoxb-" + noise(12, digits) + "-" + noise(24),
        "sk_live_" + noise(24),
        "sk-ant-api03-" + noise(95),
        "sk-" + noise(48),
        "sk-" + noise(32, HEX),
        f"eyJ{noise(33)}.eyJ{noise(300)}.{noise(43)}",
        private_key("RSA PRIVATE"),
        private_key("PRIVATE"),
        private_key("OPENSSH PRIVATE", line="\\n"),
        private_key("EC PRIVATE", f"Proc-Type: 4,ENCRYPTED\n\n{noise(64)}"),
        private_key("RSA PRIVATE").partition("\n-----END")[0],
    ],
}

SETTINGS = ["{}", "Use {}.", "Ours ({}), as before", "请记下{}谢谢", "如下：{}。", "One\n{}\nTwo"]

# Found by what stands beside them.
STATED = [
    ("phone", "Tel: {}", "555-0143"),
    ("phone", "Phone number:\n{}", "2025550143"),
    ("phone", "Call us on {} 9am to 5pm", "7946 0958"),
    ("phone", "To order: {}", "800-555-0199"),
    ("phone", "{}x12", "202-555-0143"),
    ("phone", "电　话：{}（总机）", "55550100"),
    ("phone", "传真号码是{}", "5555 0100"),
    ("phone", "订单问题请打{}", "13800138000"),
    ("id_number", "ID number: {}", "11010519491231002X"),
    ("id_number", "证件编号：{}", "11010519491231002X"),
    ("card", "{} 123", "4111 1111 1111 1111"),
    ("card", "Visa 2031 {} 12/31", "4111 1111 1111 1111"),
    ("iban", "IBAN{} BIC", "BE68 5390 0754 7034"),
    ("ip_address", "http://{}:8080/", "192.88.99.1"),
    ("ip_address", "DNS server {}", "1.1.1.1"),
    ("email", "mailto:{}?subject=Hello", "info@example.com"),
    ("email", "{}.Next sentence", "info@example.com"),
    ("email", "http://example.com:8080?to={}", "info@example.com"),
    ("email", "https://example.com，邮箱:{}", "info@example.com"),
    ("password", "Password: {}", "tulip42"),
    ("password", "password: {}\nuser: guest", "sunshine"),
    ("password", "My password is {}.", "Tulip&42!"),
    ("password", "The passcode is {}, I think", "4921"),
    ("password", 'DB_PASSWORD="{}"', "tulips"),
    ("password", '{{"password": "{}"}}', "tu.lip(42)"),
    ("password", "passphrase = '{}'", "purple tulip garden gate"),
    ("password", "Uid=guest;Pwd={};", "tulip42"),
    ("password", "?password={}&next=home", "tulip42"),
    ("password", "postgres://guest:{}@db.example.com/shop", "tu@lip42"),
    ("password", "登录密码：{}，请勿外传", "tulip42"),
    ("password", "初始密码为{}。", "888888"),
    ("password", "解壓密碼是“{}”", "tulips"),
    ("key", 'api_key = "{}"', noise(32, HEX)),
    ("key", "Authorization: Bearer {}", noise(40)),
    ("key", "aws_secret_access_key={}", noise(19) + "/" + noise(20)),
    ("key", "client_secret: {}", noise(22) + "=="),
]

DETAILS = STATED + [
    (kind, setting, value)
    for kind, values in VALUES.items()
    for value in values
    for setting in SETTINGS
]

LOOK_ALIKES = [
    "logo@2x.png, icon@3x.min.webp and react@18.2.0",
    "git@example.com:team/project.git, guest@laptop:~$ and @user@social.example",
    "Look at the dot com boom; we met @ noon. Then left",
    "Version 1.2.3.4, v10.20.30.40, section 4.1.2.10 and Chrome/120.0.6099.71",
    "firmware 45.12.3.1, 版本号：52.1.0.3, 1.3.6.1.4.1.311",
    "192.168.1.1, 10.0.0.1, 127.0.0.1, 100.64.0.1, 255.255.255.0, 203.0.113.7, 2001:db8::1",
    "ISBN 978-0-306-40615-7, ISBN 0-306-40615-2, 9787111111111",
    "doi:10.1000/0019-5545.102414 and 10.1000/13800138000",
    "1700000000, 1700000000000, 20240101120000, 2024-01-01 12:30:45, 01.02.2024 10:15",
    "Order number: 4111111111111111, order #202-555-0143, 订单号：13800138000",
    "Order 112-5550143-1234567, SKU 202-555-0143",
    "$13800138000, 13800138000元, 1,380,013,800.00, 0.13800138000, +20 000 000 000",
    "+12.3456789, -98.7654321 and 5 + 1234567890",
    "4111 1111 1111 1112, 110105194912310021 and GB82 WEST 1234 5698 7654 33",
    "100 200 300 1000 2000 and 01 05 12 23 33",
    "Mobile 2019-2020, call 2024-01-15, hotel 1234567",
    "https://example.com/item/13800138000.html",
    "Password: required. The password is incorrect. Forgot password? Password: ********",
    "password = input('Password: ') or password=self.password or password: ${DB_PASSWORD}",
    "password: string\npassword='your_password'\npassword == other1",
    "密码：6-20位字符，密码是什么",
    "token = tokenizer_for_version2(text), api_key=YOUR_API_KEY_GOES_HERE_1",
    "commit " + noise(40, HEX) + " and ghp_" + "x" * 36,
    private_key("PUBLIC"),
    private_key("RSA PRIVATE", "..."),
]
