import pytest

from taskwarden.config.language import language_at_start
from taskwarden.config.settings import Settings
from taskwarden.core.errors import Refusal
from taskwarden.messages.words import worded
from tests.support import write_config


@pytest.mark.parametrize(
    ("variables", "language"),
    [
        ("LANG=zh_CN.UTF-8", "zh"),
        ("LANG=ZH-cn", "zh"),
        ("LANG=zh.GBK", "zh"),
        ("LANG=en_US.UTF-8 LC_MESSAGES=zh_TW", "zh"),
        ("LANG=zh_CN LC_ALL=de_DE", "en"),
        ("LANG=zh_CN LC_ALL= LANGUAGE=", "zh"),
        ("LANGUAGE=fr:zh_CN:en", "zh"),
        ("LANGUAGE=en_US:zh LANG=zh_CN", "en"),
        ("LANGUAGE=zh_CN LC_ALL=C", "en"),
    ],
)
def test_the_locale_as_people_spell_it(monkeypatch, variables, language):
    for variable in variables.split():
        monkeypatch.setenv(*variable.split("="))
    assert language_at_start() == Settings().language == language


@pytest.mark.parametrize(
    "line", ['language = "zh"', "\ufeffLanguage='zh-CN' # 中文\r", '"language" = "中文"']
)
def test_the_setting_beats_the_locale(env, line):
    write_config(env, f'{line}\n# language = "en"\n')
    assert language_at_start() == Settings().language == "zh"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("language ＝ “zh”", "第 1 行，第 10 列）；那个字符是全角等号"),
        ('language = "zh"\n[web]\n[web]\n', "不能声明两次"),
        ('language = "zh"\nhost = "a', "缺少结尾的引号（在文件末尾）"),
        ('[web]\nlanguage = "zh"', "未知的配置项 'web.language'"),
        ('language = "zh"\n[web]\nport = "80"', "web.port 必须是整数"),
    ],
)
def test_a_broken_file_still_says_in_which_language_to_complain(env, text, words):
    write_config(env, text)
    with pytest.raises(Refusal) as refusal:
        Settings()
    assert words in worded(str(refusal.value), language_at_start())
