"""A `command` provider. Usage: SCRIPT LOG. It answers with the proposals of each key that the prompt holds."""

import json
import sys
from pathlib import Path

script, log = map(Path, sys.argv[1:])
prompt = json.loads(sys.stdin.readline())["prompt"]
with log.open("a") as file:
    print(json.dumps(prompt), file=file)
pairs = [pair for key, own in json.loads(script.read_text()).items() if key in prompt for pair in own]
proposals = [{"original": old, "replacement": new, "why": "a slip"} for old, new in pairs]
print(json.dumps({"answer": {"proposals": proposals}, "cost_usd": 0.01}))
