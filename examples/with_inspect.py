"""Inspect AI, with an approver that asks in runhud. Put your task and model in place of the fake ones.

A sample that waits is not in Inspect's log yet, so the approver has a run of its own. Waiting counts against a
sample's `time_limit`, and not against its `working_limit`.
"""

from inspect_ai import Task, eval
from inspect_ai.approval import Approval, ApprovalPolicy, Approver, approver
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessage, ModelOutput, ModelUsage, get_model
from inspect_ai.solver import generate, use_tools
from inspect_ai.tool import Tool, ToolCall, ToolCallView, tool
from runhud import report


@approver
def operator() -> Approver:
    async def approve(message: str, call: ToolCall, view: ToolCallView, history: list[ChatMessage]) -> Approval:
        answer = await run.ask_async(call.function, preview=call.arguments)
        return Approval(decision="approve" if answer else "reject", explanation=answer.reason)

    return approve


@tool
def deploy() -> Tool:
    async def execute(site: str) -> str:
        """Deploys the shop.

        Args:
            site: Where to deploy it.
        """
        return f"deployed to {site}"

    return execute


def fake_model(messages: list[ChatMessage], *_: object) -> ModelOutput:
    results = [message for message in messages if message.role == "tool"]
    if results:
        print("the model reads:", results[-1].error.message if results[-1].error else results[-1].text)
    if sites := ("staging", "production")[len(results) :]:
        output = ModelOutput.for_tool_call("fake", "deploy", {"site": sites[0]})
    else:
        output = ModelOutput.from_content("fake", "Done.")
    output.usage = ModelUsage()  # or Inspect would download a tokenizer to count with
    return output


with report.Run("Deploy, with Inspect") as run:
    eval(
        Task([Sample("Deploy everywhere.")], solver=[use_tools(deploy()), generate()]),
        model=get_model("mockllm/model", custom_outputs=fake_model),
        approval=[ApprovalPolicy(operator(), tools="*")],
        display="none",
    )
