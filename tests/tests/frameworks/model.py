"""A model on loopback, in Anthropic's and OpenAI's dialects. The prompt holds its script."""

import base64
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def script(title, steps, answer):
    """A prompt. Each step is a list of calls, and each call an ID, a tool and its arguments."""
    encoded = base64.b32encode(json.dumps([steps, answer]).encode()).decode()
    return f"{title}\nSCRIPT{encoded}."


def serve():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def next_step(request):
    history = json.dumps(request.get("messages") or request.get("input"))
    scripts = re.findall(r"SCRIPT([A-Z2-7=]+)\.", history)
    if not scripts:
        return [], "A title"
    steps, answer = json.loads(base64.b32decode(scripts[-1]))
    return next((it for it in steps if f'"{it[0][0]}"' not in history), []), answer


def anthropic(calls, answer):
    usage = {"input_tokens": 10, "output_tokens": 5}
    message = {"id": f"msg_{calls[0][0] if calls else id(answer)}", "role": "assistant"}
    message |= {"type": "message", "content": [], "model": "scripted", "usage": usage}
    blocks = [
        (
            {"type": "tool_use", "id": id, "name": name, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(arguments)},
        )
        for id, name, arguments in calls
    ] or [({"type": "text", "text": ""}, {"type": "text_delta", "text": answer})]
    yield {"type": "message_start", "message": message}
    for index, (start, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "tool_use" if calls else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def openai(calls, answer):
    def item(id, name, arguments):
        about = {"id": f"item_{id}", "call_id": id, "status": "completed"}
        if name.endswith("_call"):
            return {"type": name, **about, **arguments}
        return {"type": "function_call", "name": name, "arguments": json.dumps(arguments), **about}

    text = {"type": "output_text", "text": answer, "annotations": []}
    message = {"type": "message", "id": "msg", "role": "assistant", "content": [text]}
    output = [item(*call) for call in calls] or [message | {"status": "completed"}]
    response = {"id": "resp", "object": "response", "created_at": 1, "model": "scripted"}
    response |= {"status": "completed", "tools": [], "tool_choice": "auto", "output": output}
    yield {"type": "response.completed", "sequence_number": 0, "response": response}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        dialect = openai if self.path.endswith("/responses") else anthropic
        events = list(dialect(*next_step(request)))
        if request.get("stream"):
            kind = "text/event-stream"
            body = "".join(f"event: {it['type']}\ndata: {json.dumps(it)}\n\n" for it in events)
        else:
            kind = "application/json"
            body = json.dumps(events[-1].get("response", {"input_tokens": 10}))
        self.send_response(200)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
