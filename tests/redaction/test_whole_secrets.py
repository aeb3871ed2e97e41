"""A secret that is half redacted looks safe, so no part of one may stay, and no second one beside it."""

import json
import re
import string
import uuid

import pytest

from chronicle.redaction import kingfisher, records
from chronicle.redaction.redactor import Redactor
from tests.redaction.planted import HEX, Mint, survives
from tests.redaction.samples import sample

# In these rules, the random text that stays is the name of a host, an account or a project.
NAMES_STAY = re.compile(r"credential|connection-string|teams-webhook|gcp-service|incoming-mail|sidekiq|couchbase")


def redact(text):
    return Redactor().redact(text)


@pytest.mark.filterwarnings("ignore::FutureWarning")  # Python doubts some of the rules' character classes
def test_every_rule_of_the_catalogue_redacts_all_that_it_matches():
    scanner, redactor, tried, partly = kingfisher._scanner(), Redactor(), set(), {}
    for rule in scanner.rules.metadata():
        pattern = scanner.rules.detail(rule["id"])["pattern"]
        for text in (sample(pattern, Mint(seed)) for seed in range(2 * rule["visible"])):
            found = [each.secret for each in scanner.scan(text.encode()) if each.rule_id == rule["id"]]
            if found:
                tried.add(rule["id"])
                rest = re.sub(r"\[REDACTED.*?\]", " ", redactor.redact(text))
                random = [run for run in re.findall(r"[A-Za-z\d]{8,}", rest) if re.search(r"\d.*\d", run)]
                if any(secret in rest for secret in found) or (random and not NAMES_STAY.search(rule["id"])):
                    partly[rule["id"]] = rest
    assert partly == {}
    assert len(tried) > 380  # the others only report a secret that stands beside its account's name


def test_a_teams_webhook_goes_whole():
    mint = Mint(0)
    first, second, third = (uuid.UUID(int=mint.getrandbits(128)) for _ in range(3))
    path = f"{first}@{second}/IncomingWebhook/{mint.run(32, HEX)}/{third}"
    for address in ("https://shop.webhook.office.com/webhookb2/", "https://outlook.office.com/webhook/"):
        for signature in ("", f"/V2{mint.run(20)}-{mint.run(22)}"):
            assert redact(f"Post to {address}{path}{signature}.") == f"Post to {address}[REDACTED:webhook]."


@pytest.mark.parametrize(
    "place",
    [
        "API_KEYS=@1,@2,@3",
        "API_KEY=@1,@2,@3",
        'export ACCESS_TOKENS="@1 @2 @3"',
        "SIGNING_SECRETS=@1;@2;@3",
        "API_KEYS=web:@1,db:@2,ci:@3",
        "api_keys: @1, @2, @3",
        "my API keys are @1, @2 and @3",
        "deploy --api-keys @1,@2,@3",
        'const apiKeys: string[] = ["@1", "@2", "@3"];',
        'Cookie: pref={"a": 1}; a=@1; b=@2; c=@3',
        "OPENAI_KEYS=@1,@2,@3",
        '{"apiKeys": ["@1", "@2",\n "@3"]}',
        "SECRET_KEY = ['@1', '@2', '@3']",
        'tokens = {"web": "@1", "db": "@2", "ci": "@3"}',
        "api_keys:\n  - @1\n  - '@2'\n  - @3",
        "secrets:\n  one: @1\n  two: @2\n  three: @3",
        "Cookie: sessionid=@1; theme=dark; csrftoken=@2; remember_me=@3",
        'Cookie: a="@1"; b="@2"; c=@3',
        "Set-Cookie: a=@1; Path=/; HttpOnly\nSet-Cookie: b=@2; Secure\nset-cookie: c=@3",
        "curl -s -b 'a=@1; b=@2' --cookie c=@3 localhost",
        'get(url, cookies={"a": "@1", "b": "@2", "c": "@3"})',
        "kind: Secret\nmetadata:\n  name: shop\ndata:\n  one: @1\n  two: @2\n  three: @3",
        "data:\n  one: @1\n  two: @2\n  three: @3\nkind: Secret",
        "define('AUTH_KEY', '@1');\ndefine( \"NONCE_SALT\",   \"@2\" );\nputenv('APP_KEY', '@3')",
    ],
)
def test_every_secret_of_a_list_goes(place):
    for mint in map(Mint, range(5)):
        for secrets in ([mint.opaque() for _ in range(3)], [mint.run(32, HEX) for _ in range(3)]):
            text = re.sub(r"@(\d)", lambda number, secrets=secrets: secrets[int(number[1]) - 1], place)
            for redacted in (redact(text), redact(json.dumps(text))):
                assert not any(survives(secret, redacted) for secret in secrets), redacted


def test_a_salt_may_hold_any_character():
    alphabet = string.ascii_letters + string.digits + "!@#$%^&*()-_ []{}<>~`+=,.;:/?|"
    for salt in (Mint(seed).run(64, alphabet) for seed in range(50)):
        assert re.fullmatch(r"define\('AUTH_KEY', '\[REDACTED:[\w-]+\]'\);", redact(f"define('AUTH_KEY', '{salt}');"))


@pytest.mark.parametrize(
    "place",
    [
        '{"element": "Password textbox", "ref": "e12", "text": "@@"}',
        '{"text":"@@","submit":true,"element":"Confirm password field"}',
        r'{"selector": "input[type=\"password\"]", "value": "@@"}',
        """{"selector": "input[name='passwd']", "text": "@@"}""",
        '{"fields": [{"name": "Password", "type": "textbox", "ref": "e5", "value": "@@"}]}',
        "await page.getByRole('textbox', { name: 'Password' }).fill('@@');",
        "await page.fill('#password', '@@')",
        '- textbox "Password" [active] [ref=e12]: @@',
    ],
)
def test_a_password_that_a_browser_tool_types_goes(place):
    for secret in ("sunflower", "correct horse battery", *(Mint(seed).password() for seed in range(10))):
        redacted = records.tool_input(place.replace("@@", secret), redact)
        assert redacted == place.replace("@@", "[REDACTED:password]")


def printed(command, output):
    redactor = Redactor()
    redactor.learn(output, command)
    return redactor.redact(output)


@pytest.mark.parametrize(
    "origin",
    [
        "echo $DEPLOY_TOKEN",
        'cd shop && printf "%s" "${DB_PASSWORD}"',
        "printenv SECRET_KEY_BASE",
        "cat config/master.key",
        "cat /run/secrets/db",
        "/code/shop/.vault-token",
        "gh auth token",
        "grep API_KEY .env | cut -d= -f2",
        "kubectl get secret db -o jsonpath='{.data.password}' | base64 -d",
        "op read op://shop/db/login",
    ],
)
def test_an_output_that_is_only_a_secret_goes(origin):
    for mint in map(Mint, range(10)):
        for secret in (mint.opaque(), mint.password()):
            for layout in ("{}\n", "     1→{}\n", "Exit code: 0\nOutput:\n{}"):
                assert not survives(secret, printed(origin, layout.format(secret)))


@pytest.mark.parametrize(
    ("origin", "output"),
    [
        ("echo $HOME", Mint(0).run(20)),
        ("git show -s --format=%H fix-token", Mint(0).run(40, HEX)),
        ("cat src/token.py", "utf8decode2"),
        ("echo $DEPLOY_TOKEN | wc -c", "41"),
        ("cat config/master.key", "cat: config/master.key: No such file or directory"),
        ("echo $SSH_KEY", "/home/dev/.ssh/id_ed25519"),
        ("find . -name '*token*'", "./src/oauth2/token.go\ntoken_v2_test.go"),
        (None, "define('AUTH_KEY', 'put your unique phrase here');\nnames = ['AUTH_KEY', 'S3_BUCKET_2']"),
        (None, '{"element": "Search textbox", "text": "password rules"}'),
        (None, "MAX_TOKENS=100_000\nkeys = ['user_id', 'created_at', 'sha256']\nCookie: theme=dark; lang=en-US"),
    ],
)
def test_what_only_stands_near_the_word_stays(origin, output):
    assert printed(origin, output) == output
