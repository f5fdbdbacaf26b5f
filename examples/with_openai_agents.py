"""The OpenAI Agents SDK, with a tool that waits for approval in runhud. Put your model in place of the fake one."""

from agents import Agent, Runner, function_tool, set_tracing_disabled
from agents.testing import ModelCall, ModelStep, ScriptedModel, assistant_message, function_call
from runhud import report


def conclude(call: ModelCall) -> ModelStep:
    for item in call.input:
        if item.get("type") == "function_call_output":
            print("the model reads:", item["output"])
    return ModelStep([assistant_message("Done.")])


set_tracing_disabled(True)  # traces would go to OpenAI
calls = [function_call("deploy", {"site": site}, call_id=site) for site in ("staging", "production")]
model = ScriptedModel([ModelStep(calls), ModelStep.respond(conclude)])


@function_tool(needs_approval=True)
def deploy(site: str) -> str:
    return f"deployed to {site}"


agent = Agent(name="deployer", model=model, tools=[deploy])

with report.Run("Deploy, with the Agents SDK") as run:
    result = Runner.run_sync(agent, "Deploy everywhere.")
    while result.interruptions:
        state = result.to_state()
        for item in result.interruptions:
            if answer := run.ask(item.name, preview=item.arguments):
                state.approve(item)
            else:
                state.reject(item, rejection_message=answer.reason)
        result = Runner.run_sync(agent, state)
    usage = result.context_wrapper.usage
    cached = usage.input_tokens_details.cached_tokens
    run.spend(input=usage.input_tokens - cached, output=usage.output_tokens, cache_read=cached)  # add your model=
    run.log(result.final_output)
