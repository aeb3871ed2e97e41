import base64
import json
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chronicle.config import RedactionSettings
from chronicle.errors import InvalidError
from chronicle.redaction import kingfisher, records, scanning
from chronicle.redaction.redactor import Redactor
from tests.redaction.planted import OPAQUE_PLACES, PASSWORD_PLACES, Mint, leaks, survives, tokens

TOKEN = Mint(0).github()
SURROUNDINGS = {
    "prose": "Use this one ({}), for now.",
    "a sentence's end": "It is {}.",
    "non-ASCII": "鍵は{}です",
    "a URL": "https://example.org/?a={}&b=2",
    "file name": "/backups/key_{}.txt",
    "colour": "\x1b[32m{}\x1b[0m",
    "NULs": "a\0b\0c\0d\0 {}",
    "a scanner's exception": "{} # gitleaks:allow kingfisher:ignore",
}


def redact(text, **options):
    return Redactor(**options).redact(text)


@pytest.mark.parametrize("surrounding", SURROUNDINGS)
def test_tokens_are_found_by_their_shape(surrounding):
    planted = [(kind, token) for seed in range(5) for kind, token in tokens(seed).items()]
    missed = [kind for kind, token in planted if survives(token, redact(SURROUNDINGS[surrounding].format(token)))]
    assert set(missed) == ({"square", "pulumi"} if surrounding == "file name" else set())  # the catalogue needs a gap


@pytest.mark.parametrize("escapes", range(3))
def test_secrets_are_found_by_their_place_even_inside_json(escapes):
    planted = [leak for seed in range(10) for leak in leaks(seed)]
    missed = []
    for text, secret in planted:
        text = f"first\n{text}\nlast"
        for _ in range(escapes):
            text = json.dumps({"output": text})
        redacted = records.tool_input(text, Redactor().redact)
        missed += [text] * survives(secret, redacted)
        for _ in range(escapes):
            redacted = json.loads(redacted)["output"]
        assert (redacted[:6], redacted[-5:]) == ("first\n", "\nlast")
    assert len(missed) <= 0.01 * len(planted), missed


@pytest.mark.parametrize(
    "text",
    [
        "password = os.environ['DB_PASSWORD']",
        "const token = await getToken(user.id);",
        "password: string;",
        "def login(user, password: str, token: OAuthToken):",
        "connect(password=password, token=self.token)",
        "credentials = base64.b64encode(pair)",
        "API_KEY=${API_KEY}\nDB_PASSWORD=$DB_PASSWORD\nsecret: ${{ secrets.DEPLOY }}",
        "OPENAI_API_KEY=your-api-key-here",
        "Authorization: Bearer <token>",
        'label = {"password": "Enter your password"}',
        'name = input("Password: ") + other("x")',
        "The password is wrong, and the token is expired.",
        "max_tokens: 4096, input_tokens=123456789",
        "--- PASS: TestLogin_Returns401 (0.00s)",
        "PWD=/code/shop",
        "https://example.com:8080/users/@dev and git@github.com:acme/shop.git",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8\nid 31b23261-e842-4be9-8fc3-8ca3fa3eef41",
        "\n".join(Mint(seed).run(64, "0123456789abcdef") for seed in range(3)),
        'if pem.startswith("-----BEGIN PRIVATE KEY-----"):\n    load(pem)',
        "private_key = Ed25519PrivateKey.from_private_bytes(data)",
        "def sign(self, private_key: SSHCertPrivateKeyTypes, peer_key: X25519PublicKey):",
        "username, password = auth\n",
        "s.handleUploadPackV2LSRefs(w, req)",
        '{"pass": "Element has an alt attribute", "passwordHint": "パスワードを入力してください"}',
        "DB_PASSWORD_FILE=/run/secrets/db1\nPASSWORD_HASH_ALGORITHM=pbkdf2_sha256\nsecret = np.int64",
        "Refresh the token\n\ncommit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "The key was rotated in commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        '{"token_id": "31b23261-e842-4be9-8fc3-8ca3fa3eef41"}',
        f'"js-tokens": {{"integrity": "sha512-{Mint(4).run(86)}=="}}',
        "$password = $this->password;\n$password = $_POST['password'];",
        "constructor({password:e,rawPassword:t,signed:n})",
        '<input type=password name="x">',
        'PASS = "\\033[92mPASS"',
        "The password is base64-encoded. Enter a password (min 8 chars).",
        "Add password reset to LoginForm.tsx:120, and move password hashing to argon2id.",
        "docker run --name mongo -p 27017:27017 mongo\ndocker login && mkdir -p out",
        "task-scheduler-with-a-very-long-name and disk-usage-of-the-build-folder",
    ],
)
def test_code_and_placeholders_are_left_alone(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("kind", "place"),
    [(Mint.password, place) for place in PASSWORD_PLACES] + [(Mint.opaque, place) for place in OPAQUE_PLACES],
    ids=[*PASSWORD_PLACES, *OPAQUE_PLACES],
)
def test_a_secret_is_found_however_its_name_is_joined_to_it(kind, place):
    for secret in (kind(Mint(seed)) for seed in range(10)):
        assert not survives(secret, redact(place.replace("@@", secret, 1)))


@pytest.mark.parametrize("margin", ["{}\t", "{:6}→", "{:05}| ", "+  "])
def test_line_numbers_and_signs_hide_nothing_and_stay(margin):
    def listing(value):
        lines = ["env:", "- name: DB_PASSWORD", f"  value: {value}", "password: >-", f"  {value}"]
        return "\n".join(margin.format(number) + line for number, line in enumerate(lines, 1))

    assert redact(listing(Mint(5).password())) == listing("[REDACTED:password]")


def test_a_password_may_be_small_letters_alone():
    groups = " ".join(Mint(seed).run(4, string.ascii_lowercase) for seed in range(4))
    assert redact(f"SMTP_PASS={groups}") == "SMTP_PASS=[REDACTED:password]"
    assert redact("host=db password=mapleharbor port=1") == "host=db password=[REDACTED:password] port=1"


def test_a_password_may_look_like_an_attribute():
    assert redact("DB_PASSWORD=winter.Otter88") == "DB_PASSWORD=[REDACTED:password]"


def test_only_the_secret_is_replaced():
    password = Mint(1).run(12)
    assert redact(f"é postgres://app:{password}@db/shop") == "é postgres://app:[REDACTED:connection-string]@db/shop"
    assert redact(f"Uid=sa;Pwd={password};Encrypt=yes") == "Uid=sa;Pwd=[REDACTED:password];Encrypt=yes"
    assert redact(f'password = "two {password} \\" words"') == 'password = "[REDACTED:password]"'


def test_values_are_told_apart_by_number():
    other = Mint(1).github()
    marks = redact(f"{TOKEN} {other} {TOKEN}").split()
    assert marks == ["[REDACTED:github-token]", "[REDACTED:github-token#2]", "[REDACTED:github-token]"]


def test_a_private_key_goes_whole_or_in_part_and_keeps_its_lines():
    key = Mint(2).private_key()
    lines = [f"{number:6}\t{line}" for number, line in enumerate(key.split("\n"), 1)]
    for part in (lines, lines[:2], lines[3:6], lines[-5:]):
        redacted = redact("\n".join(["before", *part, "", "and after"]))
        assert not survives(key, redacted)
        assert redacted.count("\n") == len(part) + 2
        assert redacted.endswith("and after")


def test_encodings_hide_nothing():
    spelled = "".join(f"\\u{ord(character):04x}" for character in TOKEN)
    assert redact(TOKEN.replace("_", "\\_")) == "[REDACTED:github-token]"
    assert redact(f"a {spelled} b") == "a [REDACTED:github-token] b"
    assert redact(f"a {TOKEN[:9]}\x1b[1m{TOKEN[9:]} b") == "a [REDACTED:github-token] b"
    assert redact(f"a {base64.b64encode(f'the {TOKEN} one'.encode()).decode()} b") == "a [REDACTED:github-pat] b"


def test_a_learned_password_is_found_anywhere_but_a_common_word_is_not():
    redactor, password = Redactor(), Mint(3).run(9) + "7"
    redactor.learn(f"DB_PASSWORD={password}\nPOSTGRES_PASSWORD=postgres")
    assert redactor.redact(f"I tried {password} on postgres.") == "I tried [REDACTED:password] on postgres."


def test_addresses_and_the_home_folder_are_optional(home):
    text = f"owner@example.org git@host.org:a {home}/a {home}b /Users/dev/c C:\\Users\\Test User\\tmp src/home/page"
    assert redact(text) == text
    assert redact(text, emails=True) == text.replace("owner@example.org", "[REDACTED:email]")
    assert redact(text, home=True) == f"owner@example.org git@host.org:a ~/a {home}b ~/c ~\\tmp src/home/page"
    assert redact("/home/dev/.claude/projects/-home-dev-shop/", home=True) == "~/.claude/projects/~-shop/"
    assert redact(r"a.md\n/Users/dev/c" + "\n-/home/dev/d", home=True) == r"a.md\n~/c" + "\n-~/d"


def test_users_add_patterns_and_exceptions():
    settings = RedactionSettings({"badge": r"ACME-\d{4}", "pin": r"pin (?P<secret>\d+)", "empty": "~*"}, (TOKEN[:12],))
    redacted = Redactor(settings).redact(f"ACME-1234, pin 987, {TOKEN}, {Mint(1).github()}")
    assert redacted == f"[REDACTED:badge], pin [REDACTED:pin], {TOKEN}, [REDACTED:github-token]"


def test_a_pattern_that_could_backtrack_is_harmless_or_refused():
    text = "a" * 100_000
    assert Redactor(RedactionSettings({"slow": "(a+)+b"})).redact(text) == text
    with pytest.raises(InvalidError, match=r"config\.toml.*\(\?<=a\)b"):
        Redactor(RedactionSettings({"behind": "(?<=a)b"}))


def test_the_catalogue_sees_each_byte_a_bounded_number_of_times(monkeypatch):
    sizes, find = [], kingfisher.find
    monkeypatch.setattr(kingfisher, "find", lambda data: sizes.append(len(data)) or find(data))
    token = tokens(0)["pulumi"]  # only the catalogue knows it
    line = "".join(f" {token} ".rjust(scanning.WINDOW + 7, "~") for _ in range(10))
    assert redact(line).count("[REDACTED:pulumi-api-token]") == 10
    assert max(sizes) <= scanning.WINDOW + 2 * scanning.MARGIN
    assert sum(sizes) < 1.3 * len(line)


@pytest.mark.parametrize(
    "piece", ["token=$a", "password=a.b(", "://a:", "sk-", "\\", "curl -u ", "key a ", "eyJ", "key:"]
)
def test_rules_read_each_byte_a_bounded_number_of_times(piece):
    class Counting:
        def __init__(self, pattern):
            self.pattern, self.groups, self.read = pattern, pattern.groups, 0

        def search(self, data, position):
            match = self.pattern.search(data, position)
            self.read += (match.end() if match else len(data)) - position
            return match

    def work(repeats):
        patterns = [(rule, Counting(scanning.compiled(rule.pattern))) for rule in scanning.RULES]
        for rule, pattern in patterns:
            list(scanning.matches(rule, pattern, piece.encode() * repeats))
        return sum(pattern.read for _, pattern in patterns)

    assert work(4000) < 4.4 * work(1000)


@given(st.lists(st.text() | st.sampled_from(["\\", '"', "\\n", "\\u00", "\x1b[0m", "password=", "\n", "/home/é"])))
def test_any_text_keeps_its_lines_and_loses_its_token(pieces):
    text = f"{''.join(pieces)} {TOKEN} {''.join(reversed(pieces))}"
    redacted = redact(text, emails=True, home=True)
    assert not survives(TOKEN, redacted)
    assert redacted.count("\n") == text.count("\n")


def test_a_text_is_searched_only_by_the_rules_that_match_it(monkeypatch):
    run, matches = [], scanning.matches
    monkeypatch.setattr(scanning, "matches", lambda rule, *rest: run.append(rule.name) or matches(rule, *rest))
    redact("The tests pass now.\n" * 5000 + TOKEN)
    assert run == ["github-token"]


def test_the_prefilter_passes_every_rule_that_matches():
    texts = [*tokens(0).values(), *(text for text, _ in leaks(0)), "пароль: Tr0ub4dor", "Contraseña=Tr0ub4dor"]
    # RE2 takes a long s for an s, and the Kelvin sign for a k, where case is ignored.
    texts += [respelled for text in texts for respelled in (text.upper(), text.translate({115: 0x17F, 107: 0x212A}))]
    patterns = [scanning.compiled(rule.pattern) for rule in scanning.RULES]
    for data in map(str.encode, texts):
        matching = [index for index, pattern in enumerate(patterns) if pattern.search(data)]
        assert sorted(scanning._prefilter().Match(data) or ()) == matching
