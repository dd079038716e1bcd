"""A whole ReAct agent, for any OpenAI-compatible server.

OPENAI_BASE_URL=http://localhost:11434/v1 python examples/minimal_agent.py MODEL "A question"
"""

import math
import os
import re
import sys

from openai import OpenAI

STOCK = {"kettle": 17, "lamp": 42}
TOOLS = {
    "stock": lambda item: STOCK[item.lower()],
    "multiply": lambda numbers: math.prod(map(float, numbers.split(","))),
}
PROMPT = """Answer the question with the tools stock[item] and multiply[a, b].
Write one Thought and one Action, then stop. I will reply with the Observation. For example:

Kettles weigh 2 kg. What do all our kettles weigh?
Thought: I need the number of kettles.
Action: stock[kettle]
Observation: 17
Thought: Now I multiply it by the weight.
Action: multiply[17, 2]
Observation: 34
Final Answer: They weigh 34 kg."""


def answer(model: str, question: str, max_steps: int = 8) -> str:
    client = OpenAI(api_key=os.environ.get("OPENAI_API_KEY", "none"))
    messages = [{"role": "system", "content": PROMPT}, {"role": "user", "content": question}]
    for _ in range(max_steps):
        # Think. The model has no memory, so it is sent everything so far.
        reply = client.chat.completions.create(model=model, messages=messages)
        # Left alone, it goes on to invent the observation.
        text = (reply.choices[0].message.content or "").partition("Observation:")[0].strip()
        print(text)
        action = re.search(r"Action: (\w+)\[(.*)\]", text)
        if action is None:
            return text.rpartition("Final Answer:")[2].strip()
        # Act. A mistake is an observation too, so that the model can mend it.
        try:
            observation = f"Observation: {TOOLS[action[1]](action[2])}"
        except Exception as error:
            observation = f"Observation: that failed with {error!r}"
        # Observe.
        print(observation)
        messages.append({"role": "assistant", "content": text})
        messages.append({"role": "user", "content": observation})
    return "No answer within the step limit."


if __name__ == "__main__":
    print("\n" + answer(*sys.argv[1:3]))
