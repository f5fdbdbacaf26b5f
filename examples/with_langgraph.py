"""LangGraph, with a tool that waits for approval in runhud. Put your model in place of the fake one."""

from langchain_core.language_models.fake_chat_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, interrupt
from runhud import report

calls = [{"name": "deploy", "args": {"site": site}, "id": site} for site in ("staging", "production")]
model = FakeMessagesListChatModel(responses=[*(AIMessage("", tool_calls=[call]) for call in calls), AIMessage("Done.")])


@tool
def deploy(site: str) -> str:
    """Deploys the build to a site."""
    # LangGraph runs a tool again from its top when it resumes, so the tool only interrupts, and the loop below asks.
    answer = interrupt({"what": f"deploy to {site}", "preview": {"site": site}})
    return f"deployed to {site}" if answer["approved"] else f"The operator denied it: {answer['reason']}"


def think(state: MessagesState) -> MessagesState:
    print("the model reads:", state["messages"][-1].content)
    return {"messages": [model.invoke(state["messages"])]}


builder = StateGraph(MessagesState).add_node(think).add_node("tools", ToolNode([deploy]))
builder.add_edge(START, "think").add_conditional_edges("think", tools_condition).add_edge("tools", "think")
graph = builder.compile(checkpointer=InMemorySaver())

with report.Run("Deploy, with LangGraph") as run:
    config = {"configurable": {"thread_id": run.id}}
    result = graph.invoke({"messages": ["Deploy everywhere."]}, config)
    while pending := result.get("__interrupt__"):
        answers = {one.id: run.ask(**one.value) for one in pending}
        resume = {id: {"approved": answer.approved, "reason": answer.reason} for id, answer in answers.items()}
        result = graph.invoke(Command(resume=resume), config)
    run.log(result["messages"][-1].content)
