#!/usr/bin/env python3
"""Measures redaction both ways: planted secrets that are missed, and labelled lines that are altered.

Each DATA folder has a labels.jsonl, whose rows name a `log` and its `lines` as [first, last] ranges from 1.
detect-secrets is measured too if it is on the PATH.
"""

import argparse
import base64
import json
import random
import shlex
import shutil
import string
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

MARKER = "[REDACTED:"
BASE62 = string.ascii_letters + string.digits
HEX = "0123456789abcdef"
WORDS = ["autumn", "harbor", "falcon", "violet", "granite", "summer", "copper", "meadow"]

# A prefix, and the alphabet and length of what follows it.
ISSUED = [
    ("ghp_", BASE62, 36),
    ("github_pat_", BASE62 + "_", 82),
    ("glpat-", BASE62 + "_-", 20),
    ("AKIA", string.ascii_uppercase + "234567", 16),
    ("AIza", BASE62 + "_-", 35),
    ("xoxb-1234567890-1234567890-", BASE62, 24),
    ("sk_live_", BASE62, 24),
    ("sk-proj-", BASE62 + "_-", 156),
    ("npm_", BASE62, 36),
    ("hf_", string.ascii_letters, 34),
    ("hvs.", BASE62 + "_-", 90),
    ("eyJhbGciOiJIUzI1NiJ9." + "eyJzdWIiOiIxIn0.", BASE62 + "_-", 43),
]
ANYWHERE = ["cloning with @@", "error: rejected '@@' (401)", '{"msg":"retry\\n@@"}']
# `@@` is the secret, `@Q` the same quoted for a shell, `@U` for a URL, `@J` for JSON, and `@E` for JSON twice.
PASSWORDS = [
    "DB_PASSWORD=@@",
    "+ export PGPASSWORD=@Q",
    "  MYSQL_ROOT_PASSWORD: @@",
    "  password: @@",
    'password = "@J"',
    '{"user":"ci","password":"@J"}',
    '{"body":"{\\"password\\":\\"@E\\"}"}',
    "<password>@@</password>",
    "spring.datasource.password=@@",
    "+ helm upgrade shop ./chart --set db.password=@Q --wait",
    "+ ./gradlew publish -PsigningPassword=@Q",
    "+ deploy --user ci --password @Q",
    "+ mysql -h db -u root -p@Q shop",
    "+ docker login -u ci -p @Q registry.test",
    "+ sshpass -p @Q ssh ci@host.test",
    "+ curl -u ci:@Q https://api.test",
    "fatal: unable to access 'https://ci:@U@git.test/shop.git/'",
    "DATABASE_URL=postgres://shop:@U@db:5432/shop",
    "Server=db;Database=shop;User Id=sa;Password=@@;Encrypt=true",
    "machine git.test login ci password @@",
]
TOKENS = [
    "CODECOV_TOKEN=@@",
    "AWS_SECRET_ACCESS_KEY=@@",
    "aws_secret_access_key = @@",
    "MAILER_KEY=@@",
    "> Authorization: Bearer @@",
    "+ curl -H 'X-Api-Key: @@' https://api.test",
    "< Set-Cookie: sid=@U; Path=/",
    "GET https://api.test/v1/me?access_token=@U&page=2",
    "GET https://blob.test/a.zip?sv=2024-05-04&sig=@U",
    "//registry.test/:_authToken=@@",
    '{"access_token":"@J","expires_in":3600}',
    "{'client_secret': '@@'}",
    "    token: @@",
    "+ vault login @@",
    "+ cargo publish --token @@",
]
UNNAMED = ["+ ./deploy.sh staging @@", "using @@"]


@dataclass
class Planted:
    group: str
    text: str
    secrets: list[str]


def draw(rng: random.Random, alphabet: str, length: int) -> str:
    return "".join(rng.choices(alphabet, k=length))


def plant(group: str, template: str, secret: str) -> Planted:
    escaped = json.dumps(secret)[1:-1]
    forms = {"@@": secret, "@Q": shlex.quote(secret), "@U": quote(secret, safe="")}
    forms |= {"@J": escaped, "@E": json.dumps(escaped)[1:-1]}
    mark = next(mark for mark in forms if mark in template)
    return Planted(group, template.replace(mark, forms[mark]), [forms[mark]])


def cases(rng: random.Random) -> Iterator[Planted]:
    for prefix, alphabet, length in ISSUED:
        for template in ANYWHERE:
            yield plant("Issuers' tokens", template, prefix + draw(rng, alphabet, length))
    for template in PASSWORDS:
        yield plant("Passwords", template, draw(rng, BASE62, 16))
        yield plant("Passwords", template, draw(rng, BASE62 + "!#$%&*()-_=+[]{}:?@", 16))
        yield plant("Passwords", template, rng.choice(WORDS).title() + draw(rng, string.digits, 4) + "!")
        yield plant("Passwords", template, "".join(rng.sample(WORDS, 2)))
    for template in TOKENS:
        for alphabet, length in [(BASE62, 24), (HEX, 32), (BASE62 + "+/", 40)]:
            yield plant("Named tokens", template, draw(rng, alphabet, length))
    for lead in ["", "#12 0.3 ", "2026-04-23T09:06:21.7Z ", None]:
        body = [base64.b64encode(rng.randbytes(size)).decode() for size in [48] * 5 + [rng.randrange(9, 48)]]
        lines = [f"-----{side} PRIVATE KEY-----" for side in ["BEGIN", "END"]]
        lines[1:1] = body
        text = "\\n".join(lines) if lead is None else "\n".join(lead + line for line in lines)
        yield Planted("Private keys", text, body)
    for template in ["sent @@", '{"auth": "@@"}', "Authorization: Basic @@"]:
        for inner in ["deploy:" + draw(rng, BASE62, 12), "ghp_" + draw(rng, BASE62, 36)]:
            yield plant("Base64", template, base64.b64encode(inner.encode()).decode())
    for template in UNNAMED:
        yield plant("No name, no format", template, draw(rng, BASE62, 32))


def is_left(case: Planted, text: str) -> bool:
    """Any eight characters in a row of the secret count as a miss."""
    return any(secret[at : at + 8] in text for secret in case.secrets for at in range(max(1, len(secret) - 7)))


def redact(command: list[str], path: Path) -> str:
    return subprocess.run([*command, str(path)], capture_output=True, check=True).stdout.decode(errors="replace")


def detect_secrets(folder: Path) -> dict[str, set[int]]:
    """The lines that it reports in each file. It is kept from trying the secrets on their issuers."""
    command = ["detect-secrets", "scan", "--all-files", "--no-verify", "."]
    results = json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)["results"]
    return {name: {found["line_number"] for found in results[name]} for name in results}


def measure_labels(command: list[str], folders: list[Path]) -> list[str]:
    """Prints the share of labelled lines that gain a marker, and returns the lines that gain none."""
    kept: list[str] = []
    altered = 0
    for folder in folders:
        for row in map(json.loads, (folder / "labels.jsonl").read_text().splitlines()):
            before = (folder / row["log"]).read_bytes().decode(errors="replace").split("\n")
            after = redact(command, folder / row["log"]).split("\n")
            for at in sorted({at for first, last in row["lines"] for at in range(first - 1, last)}):
                if after[at].count(MARKER) > before[at].count(MARKER):
                    altered += 1
                    print(f"altered: {row['log']}:{at + 1}: {after[at].strip()[-160:]}")
                else:
                    kept.append(before[at].rstrip())
    total = altered + len(kept)
    print(f"Labelled lines altered: {altered} of {total} ({altered / total:.3%})")
    return kept


def measure_planted(command: list[str], filler: list[str], seed: int, rounds: int) -> None:
    rng = random.Random(seed)
    planted = [case for _ in range(rounds) for case in cases(rng)]
    filler = [line for line in filler if line.isascii() and line.isprintable()]
    total, ours, theirs = Counter[str](), Counter[str](), Counter[str]()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for index, case in enumerate(planted):
            lines = [*rng.sample(filler, 3), case.text, *rng.sample(filler, 3), ""]
            (folder / f"{index}.log").write_text("\n".join(lines))
        reported = detect_secrets(folder) if shutil.which("detect-secrets") else None
        for index, case in enumerate(planted):
            redacted = redact(command, folder / f"{index}.log")
            own_lines = range(4, 5 + case.text.count("\n"))
            total[case.group] += 1
            # It only reports lines, so any report on a secret's lines counts as all of it found.
            theirs[case.group] += reported is None or reported.get(f"{index}.log", set()).isdisjoint(own_lines)
            if is_left(case, "\n".join(redacted.split("\n")[3 : own_lines[-1]])):
                ours[case.group] += 1
                print(f"missed: {case.text[:160]!r}")
    print(f"{'':20} {'planted':>8} {'missed':>8} {'by detect-secrets':>18}")
    rows = [(group, total[group], ours[group], theirs[group]) for group in total]
    for group, count, missed, also in [*rows, ("All", total.total(), ours.total(), theirs.total())]:
        print(f"{group:20} {count:8} {missed:8} {'-' if reported is None else also:>18}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+", type=Path, metavar="DATA")
    parser.add_argument("--command", default="forgeyard ai redact", help="prints the file it is given, redacted")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=10, help="how often each kind of secret is planted")
    args = parser.parse_args()
    command = shlex.split(args.command)
    measure_planted(command, measure_labels(command, args.data), args.seed, args.rounds)


if __name__ == "__main__":
    main()
