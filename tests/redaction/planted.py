"""Secrets to plant, made up at run time so that nothing here looks like one.

There are two sets. `tokens` goes by the formats that services issue. `leaks` goes by the files, commands and
sentences in which secrets turn up, with values of no known format.
"""

import base64
import json
import random
import string
import textwrap
import uuid

ALPHANUMERIC, HEX = string.ascii_letters + string.digits, "0123456789abcdef"
URL_SAFE, BASE64, UPPER = ALPHANUMERIC + "-_", ALPHANUMERIC + "+/", string.ascii_uppercase + "234567"

# @@ stands for the secret.
PASSWORD_PLACES = [
    "PASSWORD_REPLICA=@@",
    "the root pw is @@",
    "password (staging): @@",
    "use @@ as the password",
    "log in with admin:@@",
    "Passwort: @@",
    "密码是@@请帮我登录",
    "password: >-\n  @@",
    '{"ParameterKey": "DBPassword", "ParameterValue": "@@"}',
    'var password string = "@@"',
    'if password == "@@":',
    "process.env.DB_PASSWORD || '@@'",
    'variable "db_password" {\n  default = "@@"',
    'getConnection(url, "root", "@@")',
    "jdbc:oracle:thin:scott/@@@db:1521:shop",
    "db:5432:shop:app:@@",
    "requirepass @@",
    "echo 'root:@@' | chpasswd",
    "htpasswd -b users dev @@",
    "ldapsearch -D cn=admin -w @@",
    "zip -P @@ all.zip src",
    'gh secret set DB_PASSWORD --body "@@"',
    "- name: DB_PASSWORD\n  value: @@",
    'variable "db_password" {\n  type = string\n  default = "@@"',
    "*:*:*:app:@@",
    '<string name="db_password">@@</string>',
    'password: str | None = "@@"',
    'public string Password { get; set; } = "@@";',
    'password = SecretStr("@@")',
    'password = b"@@"',
    'PASS = "@@7"',
    'dbpass = "@@"',
    "DB_PASSWORD=a1'@@",
    "new PDO($dsn, 'root', '@@7')",
    "bcrypt.hash('@@', 10)",
    "page.getByLabel('Password').fill('@@')",
    "mysql -h db \\\n  -p@@ shop",
    "podman login -u ci -p @@",
    'ssh-keygen -t ed25519 -N "@@"',
    "rabbitmqctl add_user ci @@",
    "creds are admin / @@",
    "sign in with admin/@@7",
    "the password has been changed to @@7",
    "DB_PASS is set to @@7",
]
OPAQUE_PLACES = [
    "API_KEY_STRIPE=@@",
    '"SecretString": "@@"',
    'api_keys = ["@@"]',
    "the token for the staging API is @@",
    "Your new token:\n\n    @@",
    "@@ is the API key",
    "Unseal Key 1: @@",
    "APIキー: @@",
    "TOKEN=@@を使ってください",
    "<key>API_KEY</key>\n<string>@@</string>",
    "secrets:\n  stripe: @@",
    'jwt.sign(payload, "@@")',
    'createHmac("sha256", "@@")',
    'api_key = (\n    "@@"\n)',
    "tokens:\n  - @@",
    "my PAT is @@",
    "curl -u @@: https://api.internal",
]


class Mint(random.Random):
    def run(self, length, alphabet=ALPHANUMERIC):
        return "".join(self.choices(alphabet, k=length))

    def github(self):
        return "gh" + "p_" + self.run(36)

    def jwt(self):
        parts = {"alg": "HS256", "typ": "JWT"}, {"sub": self.run(12), "exp": 1900000000}
        encoded = [base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts]
        return ".".join([*encoded, self.run(43, URL_SAFE)])

    def private_key(self, kind="RSA ", lines=12):
        body = "\n".join(textwrap.wrap(self.run(64 * lines - 20, BASE64), 64))
        return f"-----BEGIN {kind}PRIVATE " + f"KEY-----\n{body}\n-----END {kind}PRIVATE KEY-----"

    def password(self):
        words = self.sample(["Maple", "orbit", "Tiger", "canyon", "Velvet", "harbor"], 2)
        return self.choice(
            [
                self.run(14),
                f"{words[0]}{self.randrange(10, 9999)}!",
                f"{words[0]}-{words[1]}-{self.randrange(99)}",
                self.run(5) + self.choice("!#%*^+") + self.run(8),
                f"{words[0].lower()}{self.randrange(100, 999)}",
            ]
        )

    def opaque(self):
        made = [self.run(32, HEX), self.run(40), self.run(43, BASE64) + "=", self.run(36, URL_SAFE)]
        return self.choice([*made, str(uuid.UUID(int=self.getrandbits(128)))])


def tokens(seed):
    """Each kind's name, and a token that must be found with nothing around it."""
    mint = Mint(seed)
    run, digits = mint.run, lambda length: mint.run(length, string.digits)
    return {
        "tailscale": "tskey-" + f"auth-{run(12)}CNTRL-{run(32)}",
        "netlify": "nfp" + f"_{run(36)}",
        "azure": f"{run(3)}8Q" + f"~{run(34, URL_SAFE)}",
        "bcrypt": "$2b" + f"$12${run(53)}",
        "anthropic": "sk-" + f"ant-api03-{run(93, URL_SAFE)}AA",
        "anthropic, cut short": "sk-" + f"ant-api03-{run(24)}",
        "openai": "sk-" + run(48),
        "openai project": "sk-" + f"proj-{run(120, URL_SAFE)}",
        "openrouter": "sk-" + f"or-v1-{run(64, HEX)}",
        "github": mint.github(),
        "github fine-grained": "github" + f"_pat_{run(22)}_{run(59)}",
        "gitlab": "gl" + f"pat-{run(20, URL_SAFE)}",
        "aws": "AK" + f"IA{run(16, UPPER)}",
        "google": "AI" + f"za{run(35, URL_SAFE)}",
        "google oauth": "ya" + f"29.{run(90, URL_SAFE)}",
        "slack": "xo" + f"xb-{digits(12)}-{digits(13)}-{run(24)}",
        "stripe": "sk" + f"_live_{run(24)}",
        "sendgrid": "S" + f"G.{run(22, URL_SAFE)}.{run(43, URL_SAFE)}",
        "twilio": "S" + f"K{run(32, HEX)}",
        "npm": "np" + f"m_{run(36)}",
        "pypi": "py" + f"pi-AgEIcHlwaS5vcmc{run(70, URL_SAFE)}",
        "hugging face": "h" + f"f_{run(34, string.ascii_letters)}",
        "digitalocean": "do" + f"p_v1_{run(64, HEX)}",
        "shopify": "shp" + f"at_{run(32, HEX)}",
        "telegram": f"{digits(10)}:A" + f"A{run(33, URL_SAFE)}",
        "mailchimp": f"{run(32, HEX)}-u" + "s14",
        "square": "sq0" + f"atp-{run(22, URL_SAFE)}",
        "postman": "PM" + f"AK-{run(24, HEX)}-{run(34, HEX)}",
        "doppler": "dp" + f".pt.{run(43)}",
        "pulumi": "pu" + f"l-{run(40, HEX)}",
        "age": "AGE-SECRET" + f"-KEY-1{run(58, 'QPZRY9X8GF2TVDW0S3JN54KHCE6MUA7L')}",
        "jwt": mint.jwt(),
        "rsa key": mint.private_key(),
        "openssh key": mint.private_key("OPENSSH "),
        "pkcs8 key": mint.private_key("", lines=2),
    }


# PW stands for a password that a person chose, and TK for one that a machine made.
PLACES = r"""
DATABASE_URL=postgresql://app:PW@db.internal:5432/shop
mongodb+srv://root:PW@cluster0.ab1cd.mongodb.net/test?retryWrites=true
REDIS_URL="rediss://:PW@cache.internal:6380/0"
broker_url = 'amqp://worker:PW@rabbit:5672//'
jdbc:mysql://db:3306/shop?user=root&password=PW&useSSL=false
Server=tcp:sql.internal,1433;Database=shop;User Id=sa;Password=PW;Encrypt=True
Driver={ODBC Driver 18};Server=db;Uid=sa;Pwd=PW;
host=db port=5432 user=app password=PW sslmode=require
DefaultEndpointsProtocol=https;AccountName=shop;AccountKey=TK;EndpointSuffix=core.windows.net
Endpoint=sb://shop.servicebus.windows.net/;SharedAccessKeyName=Root;SharedAccessKey=TK
db, err := sql.Open("mysql", "shop:PW@tcp(127.0.0.1:3306)/shop")
git clone https://deploy:PW@git.internal/shop.git
      POSTGRES_PASSWORD: PW
      - MYSQL_ROOT_PASSWORD=PW
  smtp_password: 'PW'
spring.datasource.password=PW
ENV ADMIN_PASS PW
PGPASSWORD=PW psql -h db -U app
mysql -u root -pPW shop
sshpass -p 'PW' ssh deploy@web1
docker login -u ci -p PW registry.internal
redis-cli -h cache -a PW ping
curl -u admin:PW https://ci.internal/api/json
az login --service-principal --username ci --password PW
kubectl create secret generic db --from-literal=password=PW
keytool -list -keystore app.jks -storepass PW
openssl pkcs12 -export -passout pass:PW
CREATE USER app WITH PASSWORD 'PW';
ALTER USER 'root'@'%' IDENTIFIED BY 'PW';
machine api.internal login ci password PW
<server><username>ci</username><password>PW</password></server>
<add key="SmtpPassword" value="PW" />
define('DB_PASSWORD', 'PW');
$config = ['user' => 'app', 'password' => 'PW'];
conn = psycopg2.connect(user="app", password="PW")
const transport = { auth: { user: "mail", pass: "PW" } };
private static final String DB_PASSWORD = "PW";
let password: &str = "PW";
os.environ["DB_PASSWORD"] = "PW"
requests.get(url, auth=("admin", "PW"))
{"username": "admin", "password": "PW"}
{"body": "{\"user\":\"admin\",\"password\":\"PW\"}"}
{"name": "DB_PASSWORD", "value": "PW"}
The admin password is PW, please don't share it.
log in as admin with password PW
my password for the staging db is "PW"
**Password:** `PW`
| Password | PW |
user.setPassword("PW");
echo "PW" | docker login -u ci --password-stdin
test credentials: admin / PW
数据库密码：PW
aws_secret_access_key = TK
export AWS_SESSION_TOKEN=TK
aws configure set aws_secret_access_key TK
"SecretAccessKey": "TK",
//registry.npmjs.org/:_authToken=TK
{"auths": {"registry.internal": {"auth": "TK"}}}
    client-key-data: TK
SECRET_KEY = 'TK'
secret_key_base: TK
JWT_SECRET=TK
APP_KEY=base64:TK
NEXTAUTH_SECRET="TK"
AZURE_OPENAI_KEY=TK
SENTRY_AUTH_TOKEN=TK
DD_API_KEY: TK
$env:SERVICE_TOKEN = "TK"
client_secret=TK&grant_type=client_credentials
{"access_token":"TK","token_type":"bearer","expires_in":3600}
const client = new Client({ apiKey: 'TK' });
apiToken := "TK"
curl -H "Authorization: Bearer TK" https://api.internal/v1/me
curl -H 'X-Api-Key: TK' https://api.internal
Authorization: Basic TK
headers = {"Authorization": "Token TK"}
req.Header.Set("X-Auth-Token", "TK")
PRIVATE-TOKEN: TK
Ocp-Apim-Subscription-Key: TK
Cookie: theme=dark; sessionid=TK
GET /v1/forecast?city=Oslo&api_key=TK HTTP/1.1
https://shop.blob.core.windows.net/a.zip?sv=2024&sig=TK
vercel deploy --token TK
here is my API key: TK
use this token TK for the staging API
""".strip("\n").split("\n")


def leaks(seed):
    """Each text, and the secret in it."""
    mint = Mint(seed)
    for place in PLACES:
        before, stand_in, after = place.rpartition("PW" if "PW" in place else "TK")
        secret = mint.password() if stand_in == "PW" else mint.opaque()
        yield before + secret + after, secret


def survives(secret, text):
    """Whether any telling part of a secret is left."""
    lines = [line for line in secret.split("\n") if not line.startswith("-----")]
    return any(line[at : at + 8] in text for line in lines for at in range(max(len(line) - 7, 1)))
