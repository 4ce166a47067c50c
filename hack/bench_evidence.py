"""Measures `forgeyard ai preview`: speed beside Log Detective's extractor, growth with size, and peak memory.

Logs that are named are joined and repeated to each size. With none, the test fixtures stand among made-up build output.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from logdetective_mcp.extractor import DrainExtractor

MB = 1_000_000
MIB = 1 << 20
FIXTURES = Path(__file__).parent.parent / "libs/evidence/tests/logs"
ROUTINE = (
    "   Compiling {a}-{b} v{n}.{m}.0",
    "test {a}::{b}::keeps_{c}_{n} ... ok",
    "\x1b[32mINFO\x1b[0m fetched https://mirror.example/{a}/{b}-{n}.{m}.tgz in {n}ms",
    "cc -O2 -Wall -Isrc/{a} -c src/{a}/{b}_{c}.c -o build/{a}/{b}_{c}.o",
    "warning: `{a}_{b}` is deprecated, use `{c}`",
    "    at shop.{a}.{b}.{c}({b}.java:{n})",
)
WORDS = ("cart", "order", "tax", "price", "store", "user", "token", "cache", "index", "queue", "mail", "report")


@dataclass
class Run:
    seconds: float
    peak_bytes: int


def made_up_log() -> bytes:
    chance = random.Random(1)
    lines: list[str] = []
    for fixture in sorted(FIXTURES.iterdir()):
        for _ in range(500):
            a, b, c = chance.sample(WORDS, 3)
            lines.append(chance.choice(ROUTINE).format(a=a, b=b, c=c, n=chance.randrange(999), m=chance.randrange(9)))
        lines += fixture.read_text().splitlines()
    return "".join(f"2026-01-05T09:01:02.{n % 10**7:07}Z {line}\n" for n, line in enumerate(lines)).encode()


def write(path: Path, sample: bytes, size: int) -> Path:
    with path.open("wb") as file:
        while file.tell() < size:
            file.write(sample[: size - file.tell()])
    return path


def preview(binary: str, log: Path) -> Run:
    """The fastest of three whole runs. A child of this process would inherit its peak, so GNU time starts it."""
    runs = []
    for _ in range(3):
        started = time.perf_counter()
        command = ["time", "--format=%M", binary, "ai", "preview", str(log), "-o", "json"]
        done = subprocess.run(command, check=True, capture_output=True)
        runs.append(Run(time.perf_counter() - started, int(done.stderr) * 1024))
    return Run(min(run.seconds for run in runs), max(run.peak_bytes for run in runs))


def log_detective_seconds(log: Path) -> float:
    text = log.read_text(errors="replace")
    started = time.perf_counter()
    DrainExtractor(max_clusters=64).extract_with_spans(text)
    return time.perf_counter() - started


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("logs", nargs="*", type=Path)
    args = parser.parse_args()
    sample = b"".join(log.read_bytes() for log in args.logs) or made_up_log()
    with tempfile.TemporaryDirectory() as folder:
        small_log = write(Path(folder, "small.log"), sample, 10 * MB)
        small = preview(args.binary, small_log)
        large = preview(args.binary, write(Path(folder, "large.log"), sample, 100 * MB))
        peer = log_detective_seconds(small_log)
    print(f"10 MB: {small.seconds:.3f} s. 100 MB: {large.seconds:.3f} s. Log Detective on 10 MB: {peer:.1f} s.")
    speed, growth, allowed = peer / small.seconds, large.seconds / small.seconds, 200 * MB + 50 * MIB
    checks = [
        (f"{speed:.0f} times as fast as Log Detective (at least 50)", speed >= 50),
        (f"{growth:.1f} times as long for 10 times the input (at most 12)", growth <= 12),
        (f"{large.peak_bytes // MIB} MiB at peak for 100 MB (under {allowed // MIB})", large.peak_bytes < allowed),
    ]
    for words, holds in checks:
        print("ok  " if holds else "MISS", words)
    return 0 if all(holds for _, holds in checks) else 1


if __name__ == "__main__":
    sys.exit(main())
