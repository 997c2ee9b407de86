// Runs inside the code under test; see recorded.rs. A declaration is hoisted, so it may stand last.
function _proofgate_record(node, ...returned) {
  const { Array, Date, JSON, Map, Object, Set, process } = globalThis;
  const [MAX_CALLS, MAX_FIELDS, MAX_DEPTH] = [200, 24, 3];
  const { log, file } = SETTINGS;

  // Gives pairs of a field's name and an expression that is almost `value`, which the code `v` gives.
  const misses = (value, v, depth) => {
    const inside = (field, part, read, rebuild) =>
      depth > 1 ? misses(part, read, depth - 1).map(([inner, code]) => [inner || field, rebuild(code)]) : [];
    if (typeof value === "boolean") return [["", `!${v}`]];
    if (typeof value === "number") return [["", `${v} + 1`]];
    if (typeof value === "bigint") return [["", `${v} + BigInt(1)`]];
    if (typeof value === "string") return [["", `${v} + "x"`]];
    if (value === null || value === undefined) return v === "v" ? [["", "v ?? 1"]] : [];
    if (typeof value !== "object" || typeof value.then === "function") return [];
    if (value instanceof Date) return [["", `new Date(${v}.getTime() + 1)`]];
    if (value instanceof Set) return [["", `new Set(${v}).add("x")`]];
    if (value instanceof Map) {
      const keys = Array.from(value.keys()).filter((key) => typeof key === "string");
      return keys.slice(0, MAX_FIELDS).flatMap((key) => {
        const quoted = JSON.stringify(key);
        return inside(key, value.get(key), `${v}.get(${quoted})`, (code) => `new Map(${v}).set(${quoted}, ${code})`);
      });
    }
    if (Array.isArray(value)) {
      if (value.length === 0) return [["", `${v}.length ? ${v} : [1]`]];
      // This copy keeps the array's other properties, whose loss a weakened test might still notice.
      const reversed = value.length > 1 ? [["", `Object.assign([], ${v}).reverse()`]] : [];
      return reversed.concat(inside("", value[0], `${v}[0]`, (code) => `${v}.length ? Object.assign([], ${v}, [${code}]) : ${v}`));
    }
    if (ArrayBuffer.isView(value)) return [["", `${v}.reverse()`]];
    return Object.keys(value).slice(0, MAX_FIELDS).flatMap((key) => {
      const isName = /^[A-Za-z_$][\w$]*$/.test(key);
      const [name, read] = isName ? [key, `${v}.${key}`] : [JSON.stringify(key), `${v}[${JSON.stringify(key)}]`];
      // A copy would lose the object's class.
      return inside(key, value[key], read, (code) => `${v} && Object.assign(${v}, { ${name}: ${code} })`);
    });
  };

  const state = (_proofgate_record.state = _proofgate_record.state || { calls: {}, written: {} });
  state.calls[node] = (state.calls[node] || 0) + 1;
  if (state.calls[node] <= MAX_CALLS) {
    try {
      const found = returned.flatMap((value) => misses(value, "v", MAX_DEPTH));
      const line = JSON.stringify({ file, node, misses: found.slice(0, 100) }) + "\n";
      if (!state.written[line]) {
        state.written[line] = true;
        const fs = process.getBuiltinModule ? process.getBuiltinModule("fs") : require("fs");
        fs.appendFileSync(log, line);
      }
    } catch (_) {
      // The test must go on as it would. The value then has no near miss.
    }
  }
  return returned[0];
}
