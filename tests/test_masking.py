"""What is masked, and what is left alone. Every secret here is synthetic."""

import json
import shlex

import pytest
from runhud.masking import mask, mask_arguments, mask_members, secrets_in

RANDOM = "Zq7" * 12


@pytest.mark.parametrize(
    "token",
    [
        *(prefix + RANDOM for prefix in ("sk-", "sk-ant-api03-", "sk_live_", "ghp_", "github_pat_", "glpat-", "xoxb-")),
        *(prefix + RANDOM for prefix in ("hf_", "npm_", "AIza")),
        "AKIA" + "Z7" * 8,
        f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}",
    ],
)
def test_a_well_known_token_is_masked_wherever_it_is(token):
    assert mask(f"use {token}, or https://{token}@host/x?a={token}&b") == "use ***, or https://***@host/x?a=***&b"


@pytest.mark.parametrize(
    "template",
    [
        "train --api-key={} --fast",
        "train --api-key {} --fast",
        "train -token {}",
        "train --dry --password '{}' next",
        'train --client_secret="{}" next',
        "env OPENAI_API_KEY={} AWS_REGION=eu train",
        "export SECRET_KEY_BASE={}; make",
        "PGPASSWORD={} psql",
        "sh -c 'TOKEN={} make deploy'",
        "login(user, password={})",
        'apiKey = "{}"',
        '{{"access_token": "{}", "ttl": 5}}',
        '"{{\\"password\\": \\"{}\\"}}"',
        "['train', '--token', '{}']",
        "password: {}\nuser: me",
        "token: {}",
        "curl -H 'X-Api-Key: {}' host",
        "curl -H 'Authorization: Bearer {}' host",
        "curl -H 'authorization: Basic {}' host",
        '{{"Authorization": "{}"}}',
        "sent Bearer {} to it",
        "curl -u me:{} host",
        "postgres://me:{}@db:5432/shop",
        "redis://:{}@cache",
        "https://host/x?api_key={}&page=2",
        "java -Ddb.password={} Main",
        "java -Dpassword={} Main",
        "train --accesstoken={0} --authtoken {0} --api-keys={0} --secrets {0} --pass {0} --auth {0}",
        "env MYSQL_PWD={0} GITHUBTOKEN={0} DB_PASS={0} make",
        "git clone https://{}@host/a/b",
        "git clone https://{}:@host/a/b",
        "curl -ume:{} host",
        "curl -su me:{} host",
        "curl -u {}: host",
        "aws configure set aws_secret_access_key {} --profile a",
        "npm config set //host/:_authToken {}",
        "mysql -h db -u me -p{} shop",
        "docker login -u me -p {} host",
        "sshpass -p {} ssh -p 22 host",
        "redis-cli -a {} ping",
        "wandb login {}",
        "store aws_secret_access_key {}",
        "-----BEGIN RSA PRIVATE KEY-----{}-----END RSA PRIVATE KEY-----",
    ],
)
def test_only_the_secret_is_masked(template):
    masked = mask(template.format("hunter2x"))
    assert masked == template.format("***") == mask(masked)


@pytest.mark.parametrize("secret", ["left right", "left'right", 'left"right', "left;right,", "-left", "left&right"])
@pytest.mark.parametrize(
    "words", [["--password", "{}"], ["--password={}"], ["env", "DB_PASSWORD={}"], ["mysql", "-p{}"]]
)
def test_an_argument_is_masked_whole_however_it_must_be_quoted(words, secret):
    masked = mask(shlex.join(["train", *(word.format(secret) for word in words), "next"]))
    assert shlex.split(masked) == ["train", *(word.format("***") for word in words), "next"]
    assert secrets_in([word.format(secret) for word in words]) == {secret}


def test_arguments_are_masked_as_one_command():
    assert mask_arguments(["ctl", "--token", "a b", "it's", ""]) == ["ctl", "--token", "***", "it's", ""]
    assert mask_arguments(["ctl", "-----BEGIN PRIVATE KEY----- with no end"]) == ["ctl", "***"]


def test_a_quoted_value_inside_a_quoted_script():
    masked = mask(shlex.join(["sh", "-c", "train --token 'left right' next"]))
    assert shlex.split(masked) == ["sh", "-c", "train --token '***' next"]


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("https://me:left@right@host/a@b", "https://me:***@host/a@b"),
        ("postgres://me:left/right@host/db", "postgres://me:***@host/db"),
        (f"https://{RANDOM}:x-oauth-basic@host", "https://***:***@host"),
        ("-H 'Authorization: Bearer 12|right' host", "-H 'Authorization: Bearer ***' host"),
        ("my_key password=left", "my_key password=***"),
        ("-H 'Cookie: a=left; b=right' host", "-H 'Cookie: ***' host"),
    ],
)
def test_a_secret_may_hold_punctuation(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "train --max-tokens many --tokenizer fast --monkey see --keyboard=us",
        "train --token-limit 4096 --key=-1.5 TOKEN_BUDGET=1e6",
        "train --no-key --verbose --secret -v",
        'train --token "$TOKEN" KEY=${KEY} -H "Authorization: Bearer $TOKEN"',
        "KeyError: 'name', and an unexpected token: else",
        "the key is under the mat, said the bearer of the secret today",
        "if key == name",
        "git checkout sk-learn-pipeline task-0123456789abcdef",
        "https://host:8080/a@b and ssh://git@host:22/x",
        "docker run -u 1000:1000 -p 80:80 image; mkdir -p a; mysql -p shop; mysql --port=1 -P 2",
        "https://me@host/a and http://[::1]:80/a@b and http://host:$PORT/a@b",
        "env PWD=/home OLDPWD=/tmp train --auth basic --bypass all --keys name; git config set user.name me",
        "pass: all 4 tests, and the api_key is unset",
        "commit 4f2a9c1d4f2a9c1d4f2a9c1d4f2a9c1d4f2a9c1d",
    ],
)
def test_what_is_no_secret_stays(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    "piece",
    [
        "eyJ-",
        "://a:",
        "key:",
        "a",
        "A",
        " ",
        "-u a",
        "--key '",
        "key=1 ",
        "bearer ",
        "sk-",
        "mysql ",
        "://a",
        "a_key,",
        "a_key '",
    ],
)
def test_a_long_hostile_text_is_got_through(piece):
    """With a pattern that scans it again from each piece, this would take hours."""
    assert mask(piece * 100_000 + "\n' --token hunter2x").endswith("--token ***")


@pytest.mark.parametrize("indent", [None, 2])
def test_only_the_texts_of_members_with_a_secrets_name_are_masked(indent):
    names = ["api_key", "accessToken", "PASSWORD", "x-client-secret", "Authorization", "passphrase", "api_key_2"]
    secret = dict.fromkeys(names, 'a "quoted" \\')
    plain = {"key": "weekly", "monkey": "a", "keyword": "a", "phase": "a", "token": 5, "secret": "", "": "key"}
    plain |= {"quoting": '{"api_key": "a"}', "list": ["token", "b"], "keys": ["a"], "sha256": "a"}
    document = json.dumps([plain, {"inner": secret}], indent=indent).encode()
    assert json.loads(mask_members(document)) == [plain, {"inner": dict.fromkeys(names, "***")}]
    lists = {"api_keys": ["one", 'a "]'], "passwords": ["one"], "secrets": [], "next": ["kept"]}
    masked = json.loads(mask_members(json.dumps(lists, indent=indent).encode()))
    assert masked == lists | {"api_keys": ["***"], "passwords": ["***"]}
