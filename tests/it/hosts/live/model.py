"""A scripted model on loopback, for as long as one command runs.

    model.py SCRIPT LOG COMMAND...

SCRIPT is JSON: `port`, `prompt`, and the lists of steps `agent` and `subagent`. A request that holds the person's
`prompt` is the agent's. A step is `{"say": TEXT}`, which ends the turn, or `{"tool": NAME, "input": ...}`.
LOG gets a line for each request that offers tools: who asked, what was sent, and the step that answered.
"""

import itertools
import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

script_path, log_path, *command = sys.argv[1:]
with open(script_path) as file:
    script = json.load(file)
numbers = itertools.count()
lock = threading.Lock()


def next_step(text):
    # Hosts also ask for titles and summaries, and offer no tools then.
    request = json.loads(text)
    if not request.get("tools") and '"additional_tools"' not in text:
        return {"say": "{}"}
    who = "agent" if script["prompt"] in text else "subagent"
    with lock, open(log_path, "a") as log:
        step = script[who].pop(0) if script[who] else None
        log.write(json.dumps({"who": who, "request": request, "step": step}) + "\n")
    return step or {"say": "The script has ended."}


def anthropic(step, name):
    if "say" in step:
        block, reason = {"type": "text", "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": step["say"]}
    else:
        block, reason = {"type": "tool_use", "id": name, "name": step["tool"], "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step["input"])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": name, "type": "message", "role": "assistant", "model": "scripted", "content": [], "usage": usage}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(step, name):
    if "say" in step:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step["say"]}]}
    else:
        item = {"type": "function_call", "call_id": name, "name": step["tool"], "arguments": json.dumps(step["input"])}
        if "namespace" in step:
            item["namespace"] = step["namespace"]
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    return [
        {"type": "response.created", "response": {"id": name}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": name, "usage": usage}},
    ]


def gemini(step, _name):
    part = {"text": step["say"]} if "say" in step else {"functionCall": {"name": step["tool"], "args": step["input"]}}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


PROTOCOLS = {"/v1/messages": anthropic, "/v1/responses": openai, ":streamGenerateContent": gemini}


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        text = self.rfile.read(int(self.headers["Content-Length"])).decode()
        path = self.path.partition("?")[0]
        protocol = next((protocol for end, protocol in PROTOCOLS.items() if path.endswith(end)), None)
        if protocol is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in protocol(next_step(text), f"id_{next(numbers)}"):
            kind = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{kind}data: {json.dumps(event)}\n\n".encode())

    def do_GET(self):
        self.send_error(404)

    def log_message(self, *_):
        pass


server = ThreadingHTTPServer(("127.0.0.1", script["port"]), Model)
threading.Thread(target=server.serve_forever, daemon=True).start()
sys.exit(subprocess.call(command))
