"""Times `commands.lua` in the Lua 5.4 of lupa. No Python runs during the frames."""

import json
import sys
import time
from importlib.metadata import version
from pathlib import Path

from lupa.lua54 import LuaRuntime


def main() -> None:
    job = json.loads(Path(sys.argv[1]).read_text())
    source = Path(__file__).with_name("commands.lua").read_text()
    times = []
    for _ in range(job["runs"]):
        lua = LuaRuntime()
        run, totals = lua.execute(source, job["nodes"])
        start = time.perf_counter()
        run(job["frames"])
        times.append(1000 * (time.perf_counter() - start) / job["frames"])
    total, delivered = totals()
    peer = f"{lua.lua_implementation} (lupa {version('lupa')})"
    answer = {"peer": peer, "ms": times, "total": total, "delivered": delivered}
    print(json.dumps(answer))


if __name__ == "__main__":
    main()
