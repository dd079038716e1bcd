"""The floor: OpenAI's or Groq's client, plain dicts, and no agent at all."""

import gc

gc.disable()

import json  # noqa: E402
from concurrent.futures import ThreadPoolExecutor  # noqa: E402
from importlib import import_module  # noqa: E402

from _job import JOB, implementation, report  # noqa: E402


def run(call):
    result = implementation(call["function"]["name"])(**json.loads(call["function"]["arguments"]))
    return {"role": "tool", "tool_call_id": call["id"], "content": result}


def answer():
    sdk = import_module(JOB["sdk"])
    client = (sdk.Groq if JOB["sdk"] == "groq" else sdk.OpenAI)(
        base_url=JOB["url"], api_key=JOB["key"]
    )
    messages = [{"role": "user", "content": JOB["question"]}]
    body = {"model": "m", "stream": True, "messages": messages}
    body["tools"] = [{"type": "function", "function": spec} for spec in JOB["tools"]]
    with ThreadPoolExecutor(8) as pool:
        while True:
            stream = client.post(
                "/chat/completions",
                body=body,
                cast_to=object,
                stream=True,
                stream_cls=sdk.Stream[object],
            )
            said = next(iter(list(stream)))["choices"][0]["delta"]
            if not said.get("tool_calls"):
                return said["content"]
            messages += [said, *pool.map(run, said["tool_calls"])]


report(answer)
gc.freeze()
