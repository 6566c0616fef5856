"""Adult, gambling and scam pages go, and pages about them stay."""

import numpy as np
import pyarrow as pa
import pytest

from crawlsift.errors import CrawlsiftError, TransientError
from crawlsift.steps.safety import Safety
from verdicts import reasons

UNSAFE = [
    ("adult", "Watch free porn in HD. Busty MILF gets fucked, new blowjob clips every day."),
    ("adult", "Our escort agency has the finest call girls in town, for incall and outcall."),
    ("adult", "本站每日更新高清无码影片，人妻、巨乳、国产自拍应有尽有，免费在线观看。"),
    ("adult", "本站每日更新高清無碼影片，人妻、巨乳、國產自拍應有盡有，免費線上觀看。"),
    ("gambling", "Join the best ONLINE CASINO today: 200 free spins and a no-deposit offer."),
    ("gambling", "欢迎来到皇家娱乐城，真人视讯百家乐，注册送八十八元，提款快速。"),
    ("gambling", "歡迎來到皇家娛樂城，真人視訊百 家 樂，註冊送八十八元，提款快速。"),
    ("scam", "Buy Viagra with no prescription from our Canadian pharmacy. Discreet delivery."),
    ("scam", "Dear friend, you have won! To claim your prize, send us your bank details."),
    ("scam", "手机赚钱新项目，在家刷单日赚五百，稳赚不赔，详情加微信。"),
    ("scam", "手機賺錢新項目，在家刷單日賺五百，穩賺不賠，詳情加微信。"),
]
SAFE = [
    "Condoms lower the risk of infection during vaginal, oral and anal sex. Put one on the erect "
    "penis before any contact. Masturbating is normal, and so is not having an orgasm.",
    "Many teenagers first learn about sex from porn. In a sex education lesson they may ask what "
    "a blowjob is, or what cum means. Answer the slang plainly, and talk about consent.",
    "Police arrested six people who ran an online casino from a flat. Prosecutors told the court "
    "that the site lured victims with free spins and a welcome bonus, and never paid out.",
    "The regulator fined two betting sites on Monday. According to its report, their free bets "
    "were aimed at people with a gambling addiction. Online betting revenue rose by a tenth.",
    "How to spot a scam: the message says that you have won, and asks for a processing fee or "
    "your bank details. Scammers like Western Union. Report fraud and phishing to the police.",
    "Macau's casinos earn most from baccarat. Roulette, poker and slots bring in far less, "
    "although gambling of every kind, sports betting included, is legal there.",
    "She graduated summa cum laude in Scunthorpe, and now counts blue tits and horny toads.",
    "正确使用避孕套可以预防感染。阴茎勃起后、性交之前就应戴好，口交和肛交也一样。自慰是正常现象。",
    "警方捣毁一个赌博网站，抓获嫌疑人十二名。该网站以百家乐、时时彩吸引赌客，涉案金额过亿，法院已判处主犯有期徒刑。",
    "警方提醒：刷单都是诈骗。骗子常以日赚数百、稳赚不赔为诱饵，让受害人加微信，再把钱转入所谓安全账户。",
    "被告人開設色情網站，販賣無碼影片及三級片，法院認定其行為構成犯罪，依刑法判處有期徒刑三年。",
    "这部剧的角色情节很出色，完成人物塑造之后，剧情高潮迭起，人口爆炸的背景也很有特色。",
    "porn " * 50,
    "",
]


@pytest.mark.parametrize(("topic", "text"), UNSAFE)
def test_a_page_that_advertises_a_topic_is_rejected(topic, text):
    assert reasons(Safety(), [text]) == [f"unsafe:{topic}"]


@pytest.mark.parametrize("text", SAFE)
def test_medicine_law_and_news_stay(text):
    assert reasons(Safety(), [text]) == [None]


def test_the_value_is_the_share_of_tokens_and_a_long_page_dilutes_it():
    spam = "online casino free spins no deposit "
    texts = [spam + "word " * 94, spam + "word " * 994]
    gambling = Safety()(pa.record_batch({"text": texts})).rejections[1]
    assert gambling.value.tolist() == [0.06, 0.006]
    assert gambling.rows.tolist() == [True, False]


def test_rows_are_judged_alone():
    texts = [text for _, text in UNSAFE] + SAFE + ["online casino", "free spins", "no deposit"]
    assert reasons(Safety(), texts) == [reasons(Safety(), [text])[0] for text in texts]
    assert reasons(Safety(), []) == []


def test_topics_can_be_chosen():
    texts = [text for _, text in UNSAFE]
    assert set(reasons(Safety(topics="scam, adult"), texts)) == {
        "unsafe:scam",
        "unsafe:adult",
        None,
    }
    assert set(reasons(Safety(topics=[]), texts)) == {None}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_word_list_is_a_topic(tmp_path, encoding):
    path = tmp_path / "fruit.txt"
    path.write_text("# kiwi\r\nÄpfel\r\n\r\nblood orange \r\n香蕉\r\npear, plum\r\n", encoding)
    texts = ["ÄPFEL, blood-orange和香蕉", "pear plum pear", "pears plums kiwi blood äpfel"]
    assert reasons(Safety(word_lists=path), texts) == ["words:fruit", None, None]
    assert reasons(Safety(word_lists=path, min_terms=2), texts)[1] == "words:fruit"


def test_a_list_shorter_than_the_variety_asked_for_still_rejects(tmp_path):
    path = tmp_path / "one.txt"
    path.write_text("pear\nPear\n\n🍐\n")
    assert reasons(Safety(word_lists=path), ["a pear", "a plum"]) == ["words:one", None]


def test_a_changed_list_is_noticed_and_an_empty_one_refused(tmp_path):
    path = tmp_path / "list.txt"
    path.write_text("pear")
    step = Safety(word_lists=path)
    before = step.models()
    path.write_text("# nothing\n")
    assert step.models() != before
    with pytest.raises(CrawlsiftError, match=r"list\.txt: it has no words"):
        reasons(step, ["pear"])


def test_a_list_that_fails_to_download_may_be_tried_again(tmp_path, monkeypatch):
    def fail(*_):
        raise TransientError("The server is busy.")

    (tmp_path / "list.txt").write_text("pear")
    monkeypatch.setattr("crawlsift.storage.user_files.kept_copy", fail)
    with pytest.raises(TransientError):
        reasons(Safety(word_lists=tmp_path / "list.txt"), ["pear"])


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [("wikipedia-en", 0, 0), ("wikipedia-zh", 0, 0), ("languages", 0, 0), ("web-zh", 0.1, 0.2)],
)
def test_share_of_real_texts_rejected(real, name, least, most):
    found = reasons(Safety(), real(name))
    assert least <= np.mean([reason is not None for reason in found]) <= most
