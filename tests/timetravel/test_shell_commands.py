import pytest

from chronicle.timetravel.commands import effects_of


@pytest.mark.parametrize(
    "command",
    [
        "ls -la src && cat a.py | head -5",
        "git diff --stat; git log -3 2>&1",
        "sed -n '1,80p' a.py",
        "rg 'a > b; rm x' . 2>/dev/null",
        "cd src && LC_ALL=C find . -name '*.py' | xargs wc -l",
        "cat <<'EOF'\nrm a.py > b\nEOF",
    ],
)
def test_a_command_that_only_reads_is_harmless(command):
    assert effects_of(command).harmless


@pytest.mark.parametrize(
    "command",
    [
        None,
        "pytest",
        "ls; make",
        "echo $(./fix)",
        "diff a <(./fix)",
        "find . -name '*.py' -delete",
        "sed -n 'w copy' a.py",
        "git diff --output=a.patch",
        "git commit -m Save",
        "ls # don't\nrm a.py # won't",
        "ls " + "a" * 30_000,
    ],
    ids=lambda command: str(command)[:30],
)
def test_any_other_may_have_written(command):
    assert not effects_of(command).harmless


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("echo 1 >>'my notes.txt'", "my notes.txt"),
        ("cat > src/a.py <<EOF\nx\nEOF", "a.py"),
        ("sed -i.bak -e s/a/b/ src/*.py", "*.py"),
        ("cp a.py b.py", "b.py"),
        ("git checkout -- src/", "src"),
        ("python - <<EOF\nopen('src/a.py', 'w').write('')\nEOF", "a.py"),
    ],
)
def test_the_files_that_it_writes_to_are_named(command, name):
    assert name in effects_of(command).names()


def test_running_a_file_is_not_writing_to_it():
    assert effects_of("python src/a.py && pytest tests/test_a.py").names() == set()


def test_only_a_chain_that_must_have_run_in_full_removes_and_moves():
    effects = effects_of("cd src && rm -f a.py && mv b.py lib")
    assert (effects.removed, effects.moved) == (["src/a.py"], [("src/b.py", "src/lib/b.py")])
    assert effects_of("test -f x || rm a.py").removed == effects_of("rm $FILE").removed == []
