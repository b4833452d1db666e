import json
import sys
from pathlib import Path

json.loads(Path(sys.argv[1]).read_bytes())
Path("badge.svg").write_text("<svg/>")
print("drew the badge")
