"""pydantic-ai, with a tool that waits for approval in runhud. Put your model in place of the fake one."""

from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, RunContext, ToolDenied
from pydantic_ai.capabilities import HandleDeferredToolCalls
from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import AgentInfo, FunctionModel
from runhud import report


def fake_model(messages: list[ModelMessage], _: AgentInfo) -> ModelResponse:
    if len(messages) == 1:
        return ModelResponse([ToolCallPart("deploy", {"site": site}) for site in ("staging", "production")])
    for part in messages[-1].parts:
        print("the model reads:", part.content)
    return ModelResponse([TextPart("Done.")])


agent = Agent(FunctionModel(fake_model))


@agent.tool_plain(requires_approval=True)
def deploy(site: str) -> str:
    return f"deployed to {site}"


async def ask_the_operator(_: RunContext, requests: DeferredToolRequests) -> DeferredToolResults:
    results = DeferredToolResults()
    for call in requests.approvals:
        answer = await run.ask_async(call.tool_name, preview=call.args_as_dict())
        results.approvals[call.tool_call_id] = answer.approved or ToolDenied(answer.reason or "The operator denied it.")
    return results


with report.Run("Deploy, with pydantic-ai") as run:
    result = agent.run_sync("Deploy everywhere.", capabilities=[HandleDeferredToolCalls(handler=ask_the_operator)])
    usage = result.usage
    cached = {"cache_read": usage.cache_read_tokens, "cache_write": usage.cache_write_tokens}
    fresh = usage.input_tokens - sum(cached.values())
    run.spend(input=fresh, output=usage.output_tokens, **cached, model=result.response.model_name)
    run.log(result.output)
