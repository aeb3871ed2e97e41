"""Every string that the app uses exists in every language."""

import json
import re
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "web" / "src"
FOLDERS = {folder.parent.name: folder for folder in sorted(SOURCE.rglob("strings"))}
PLURAL = re.compile(r"_(one|other)$")


def flattened(tree, prefix=""):
    for name, value in tree.items():
        yield from flattened(value, f"{prefix}{name}.") if isinstance(value, dict) else [(prefix + name, value)]


def strings(namespace, language):
    return dict(flattened(json.loads((FOLDERS[namespace] / f"{language}.json").read_text(encoding="utf-8"))))


def placeholders(texts):
    """Each key with the names that its text takes. Chinese and Japanese have no form for exactly one."""
    return {key: set(re.findall(r"{{(\w+)", text)) for key, text in texts.items() if text and not key.endswith("_one")}


def uses(path):
    """The namespace and key of each `t(…)`. A key that is put together counts up to its first variable."""
    namespace = next((part for part in path.parts[::-1] if part in FOLDERS), "ui")
    calls = r"""useTranslation\("(\w+)"\)|\bt\(\s*["`](?:(\w+):)?([^"`$]*)(\$?)"""
    for chosen, named, key, open_ended in re.findall(calls, path.read_text(encoding="utf-8")):
        if chosen:
            namespace = chosen
        else:
            yield named or namespace, key, bool(open_ended)


@pytest.mark.parametrize("language", ["zh-CN", "ja"])
@pytest.mark.parametrize("namespace", FOLDERS)
def test_a_translation_has_every_string_with_its_placeholders(namespace, language):
    assert placeholders(strings(namespace, language)) == placeholders(strings(namespace, "en"))


@pytest.mark.parametrize("namespace", FOLDERS)
def test_english_plurals_have_both_forms(namespace):
    keys = strings(namespace, "en").keys()
    assert {PLURAL.sub(form, key) for key in keys for form in ("_one", "_other")} == keys


def test_every_string_in_use_is_defined():
    defined = {namespace: {PLURAL.sub("", key) for key in strings(namespace, "en")} for namespace in FOLDERS}
    used = [use for path in SOURCE.rglob("*.ts*") for use in uses(path)]
    undefined = [
        f"{namespace}:{key}"
        for namespace, key, open_ended in used
        if not any(name.startswith(key) if open_ended else name == key for name in defined.get(namespace, ()))
    ]
    assert used
    assert undefined == []
