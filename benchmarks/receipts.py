"""Score the receipts on model-labelled answers, and time them after much piped text.

Each row's answer holds `<<right|corrupted>>`, and so stands for two answers. `held_out.jsonl` is
for the record only: change no rule for its sake.
"""

import argparse
import json
import random
import re
import time
import tracemalloc
from pathlib import Path

from react_cli.engine.receipts import find_receipts
from react_cli.messages import Answer, Question, Step, ToolCall

SETS = Path(__file__).parent / "labelled_answers"
PAIR = re.compile(r"<<(.*)\|(.*)>>")


def flagged(row, answer):
    """How many figures it has, and those found nowhere or calculated from an assumption."""
    results = (ToolCall(c["tool"], c["args"]).result(c["observation"], True) for c in row["calls"])
    messages = [Question(row["question"]), *(Step(calls=(result,)) for result in results)]
    receipts = find_receipts(answer, messages)
    return len(receipts), {r.text for r in receipts if r.source is None or r.assumed}


def score(name, show):
    rows = [*map(json.loads, (SETS / f"{name}.jsonl").read_text(encoding="utf-8").splitlines())]
    figures = alarms = answers_alarmed = passed = slips = slips_passed = 0
    for row in rows:
        right, corrupted = (PAIR.sub(rf"\{side}", row["answer"]) for side in (1, 2))
        count, wrongly = flagged(row, right)
        figures, alarms = figures + count, alarms + len(wrongly)
        answers_alarmed += bool(wrongly)
        passed += (missed := not flagged(row, corrupted)[1] - wrongly)
        for slip in slips_of(PAIR.search(row["answer"])[1]):
            slips += 1
            slips_passed += not flagged(row, PAIR.sub(slip, row["answer"]))[1] - wrongly
        if show and wrongly:
            print(f"  flagged {wrongly}: {right!r}")
        if show and missed:
            print(f"  passed: {corrupted!r}")
    print(f"{name}: {2 * len(rows)} answers")
    for what, part, whole in (
        ("corrupted figures passed", passed, len(rows)),
        ("right figures flagged", alarms, figures),
        ("right answers with a flag", answers_alarmed, len(rows)),
        ("one-digit slips passed", slips_passed, slips),
    ):
        print(f"  {what}: {part} of {whole} ({part / whole:.1%})")


def slips_of(figure):
    """The figure with one of its first two digits changed, in every way."""
    for digit in list(re.finditer(r"\d", figure))[:2]:
        for other in sorted(set("123456789") - {digit[0]}):
            yield figure[: digit.start()] + other + figure[digit.end() :]


def time_after(megabytes):
    dice = random.Random(1)
    lines = (
        f"2026-04-02 03:{n % 60:02}:17 GET /item/{dice.randrange(10**6)} {dice.random():.4f} s\n"
        for n in range(20_000)
    )
    block = "".join(lines)
    messages = [Question("Any errors?", block * (megabytes * 10**6 // len(block))), Answer("No.")]
    messages += [Question("How many?"), Step(calls=(ToolCall("count", {}).result("1326", True),))]
    for count in (1, 20):
        answer = "1,326, and " + " and ".join(f"{7_391_000 + 37 * n:,}" for n in range(count))
        started = time.process_time()
        find_receipts(answer, messages)
        seconds = time.process_time() - started
        tracemalloc.start()
        find_receipts(answer, messages)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(
            f"{megabytes} MB piped, {count} unsourced: {seconds:.2f} s of CPU, {peak:.0f} MB more"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="any of: tuning, held_out, speed (default: all)")
    parser.add_argument("--show", action="store_true", help="list the mistakes")
    options = parser.parse_args()
    for part in options.parts or ("tuning", "held_out", "speed"):
        if part == "speed":
            time_after(10)
            time_after(49)
        else:
            score(part, options.show)
