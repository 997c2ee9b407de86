# Runs inside the code under test. `log` and `file` are given; see recorded.rs.
import datetime, enum, itertools, json, numbers, os

MAX_CALLS, MAX_FIELDS, MAX_DEPTH = 200, 24, 3
calls, written = {}, set()
# A test may replace these while it runs.
os_open, os_write, os_close, dumps = os.open, os.write, os.close, json.dumps


def misses(value, v, depth):
    """Yields a field's name and an expression that is almost `value`, which the code `v` gives."""

    def inside(parts):
        for field, part, read, rebuild in itertools.islice(parts, MAX_FIELDS if depth > 1 else 0):
            for inner, code in misses(part, read, depth - 1):
                yield inner or field, rebuild(code)

    if isinstance(value, enum.Enum):
        return
    if isinstance(value, bool):
        yield "", f"not {v}"
    elif isinstance(value, numbers.Number):
        yield "", f"{v} + 1"
    elif isinstance(value, str):
        yield "", f"{v} + 'x'"
    elif isinstance(value, (bytes, bytearray)):
        yield "", f"{v} + b'x'"
    elif isinstance(value, (datetime.date, datetime.timedelta)):
        yield "", f"{v} + {v}.resolution"
    elif isinstance(value, (set, frozenset)):
        yield "", f"{v} | {{'x'}}"
    elif isinstance(value, dict):
        yield from inside(
            (str(key), part, f"{v}[{key!r}]", lambda code, key=key: f"{{**{v}, {key!r}: {code}}}")
            for key, part in value.items()
            if type(key) in (str, int)
        )
    elif isinstance(value, tuple) and hasattr(value, "_fields"):
        yield from inside(
            (name, part, f"{v}.{name}", lambda code, name=name: f"{v}._replace({name}={code})")
            for name, part in zip(value._fields, value)
        )
    elif isinstance(value, tuple):
        yield from inside(
            ("", part, f"{v}[{at}]", lambda code, at=at: f"(*{v}[:{at}], {code}, *{v}[{at + 1}:])")
            for at, part in enumerate(value[:4])
        )
        if len(value) > 1:
            yield "", f"{v}[::-1]"
    elif isinstance(value, list):
        if len(value) > 1:
            yield "", f"{v}[::-1]"
        if value:
            yield from inside([("", value[0], f"{v}[0]", lambda code: f"{v} and [{code}, *{v}[1:]]")])
        else:
            yield "", f"{v} or [1]"
    elif value is None:
        if v == "v":
            yield "", "1 if v is None else v"
    elif not callable(value):
        names = [*getattr(value, "__dict__", ()), *getattr(type(value), "__slots__", ())]
        yield from inside(
            # This also sets a field of a frozen dataclass.
            (name, getattr(value, name), f"{v}.{name}",
             lambda code, name=name: f"object.__setattr__({v}, {name!r}, {code}) or {v}")
            for name in names
            if name.isidentifier() and not name.startswith("_")
        )


def record(node, *returned):
    calls[node] = calls.get(node, 0) + 1
    if calls[node] <= MAX_CALLS:
        try:
            found = [miss for value in returned for miss in misses(value, "v", MAX_DEPTH)]
            line = dumps({"file": file, "node": node, "misses": found[:100]}) + "\n"
            if line not in written:
                written.add(line)
                descriptor = os_open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
                os_write(descriptor, line.encode())
                os_close(descriptor)
        except Exception:
            # The test must go on as it would. The value then has no near miss.
            pass
    return returned[0] if returned else None
