"""A `command` provider that gives the same answers every time."""

import json
import sys

ANSWERS = {
    "daysLate": [("paid.DayNumber - invoice.Due.DayNumber", "invoice.Due.DayNumber - paid.DayNumber")],
    "quantity >= 100": [("0.10m", "0.20m")],
    "out int to": [("pair.A", "pair.B")],
    "Math.ceil": [("Math.ceil(minutes(slot) / 60)", "Math.floor(minutes(slot) / 60)")],
    "hoursOfNotice": [("24", "12")],
    "Number(text)": [("inner(Number(text))", "Number(text)")],
}

prompt = json.loads(sys.stdin.readline())["prompt"]
pairs = [pair for words, own in ANSWERS.items() if words in prompt for pair in own]
proposals = [{"original": old, "replacement": new, "why": "a slip"} for old, new in pairs]
print(json.dumps({"answer": {"proposals": proposals}, "cost_usd": 0.01}))
