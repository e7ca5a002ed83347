"""What each client must do. The evidence is in the requests that reach the model."""

from collections.abc import Callable

from clients import Client, Codex, Copilot, StandIn
from model import CACHED_TOKENS, INPUT_TOKENS, OUTPUT_TOKENS, Model, Say
from project import write

TITLE = "Give invoices a rule for rounding half cents"
NOTE = "The auditors want half cents rounded up"
PROMPT = "Fix round_invoice_cents in billing.py, so that it follows the rule for half cents"
SOURCE_LINE = "return round(amount, 2)  # to the nearest even cent"
FAILURE = "the rule says down"
SENT_BACK = "[pcl] This conversation changed"

Scenario = Callable[[Client, Model], None]


def prepare(client: Client, model: Model) -> None:
    project = client.project
    client.configure(model.url)
    write(project.tree / "billing.py", f"def round_invoice_cents(amount):\n    {SOURCE_LINE}\n")
    write(project.tree / "check.sh", f"cat rule*.py | tail -1 | grep -q up || ! echo {FAILURE}\n")
    write(project.tree / "pcl.yaml", "commands:\n  test: sh check.sh\n")
    project.pcl("init")
    if client.has_hooks:
        project.pcl("setup", client.name)
        client.approve_hooks()
    project.commit()
    project.pcl("task", "create", "--title", TITLE)
    project.pcl("task", "note", "T-0001", NOTE)


def gets_context_and_is_sent_back_until_it_has_proof(client: Client, model: Model) -> None:
    project = client.project
    project.pcl("start", "--task", "T-0001")
    model.follow(
        client.write_file(project.tree / "rule.py", "HALF = 'up'\n"),
        Say("Done."),
        client.shell("pcl finish T-0001"),
        Say("Proved."),
    )
    client.converse(PROMPT)
    first, edited, sent_back, finished = model.requests
    for context in (TITLE, NOTE, "no proof yet", SOURCE_LINE):
        assert first.count(context) == 1, f"`{context}` came {first.count(context)} times"
    assert SENT_BACK not in edited
    assert sent_back.count(SENT_BACK) == client.copies and "    pcl finish T-0001\n" in sent_back
    assert "COMPLETED_VERIFIED" in finished.removeprefix(sent_back), finished[-2000:]
    assert project.pcl("task", "read", "T-0001")["task"]["status"] == "done"


def is_let_go_if_it_never_proves_and_so_are_others(client: Client, model: Model) -> None:
    project = client.project
    project.pcl("start", "--task", "T-0001")
    model.follow(client.write_file(project.tree / "rule.py", "HALF = 'up'\n"))
    client.converse(PROMPT)
    assert len(model.requests) == 5 and model.requests[-1].count(SENT_BACK) == 3 * client.copies

    model.follow(client.shell("pcl task list"), Say("One task is open."))
    client.converse("Good morning! How are things?")
    assert len(model.requests) == 2 and SOURCE_LINE not in model.requests[0]


def works_where_pcl_is_not_installed(client: Client, model: Model) -> None:
    project = client.project
    project.pcl("start", "--task", "T-0001")
    (project.bin / "pcl").unlink()
    model.follow(client.write_file(project.tree / "rule.py", "HALF = 'up'\n"), Say("Done."))
    client.converse(PROMPT)
    assert len(model.requests) == 2 and (project.tree / "rule.py").exists()


def gets_its_task_again_after_compaction(client: Client, model: Model) -> None:
    project = client.project
    project.pcl("start", "--task", "T-0001")
    model.follow(Say("Hello."))
    client.converse("Good morning!")
    project.pcl("task", "note", "T-0001", "Refunds follow the same rule")
    if isinstance(client, Codex):
        # A limit below what the model reports makes it compact in the middle of the turn.
        model.follow(client.shell('pcl task note T-0001 "$(echo Credits) do too"'), Say("Hello."))
        client.converse("Still there?", "--config", "model_auto_compact_token_limit=50")
        assert "- Credits do too" in model.requests[-1]
    else:
        client.converse("/compact", "--continue")
        log = next(project.home.glob(".claude/projects/*/*.jsonl")).read_text()
        assert "Refunds follow the same rule" in log.partition("compact_boundary")[2]


def is_driven_through_a_failure_to_a_proved_branch(client: Client, model: Model) -> None:
    project = client.project
    worktree = project.tree.with_suffix(".worktrees") / "T-0001"
    model.follow(
        client.write_file(worktree / "rule1.py", "HALF = 'down'\n"),
        Say("Done."),
        client.write_file(worktree / "rule2.py", "HALF = 'up'\n"),
        Say("Mended."),
    )
    (task,) = project.pcl("run", *client.run_options)["tasks"]
    first, _, second, _ = model.requests
    assert TITLE in first and first.count(SOURCE_LINE) == 1 and "What failed" not in first
    assert f"The end of its output:\n\n    {FAILURE}" in second
    assert [attempt["outcome"] for attempt in task["attempts"]] == ["not_proved", "proved"]
    if not isinstance(client, Copilot | StandIn):
        usage = {"input": INPUT_TOKENS, "cached_input": CACHED_TOKENS, "output": OUTPUT_TOKENS}
        tokens = task["attempts"][1]["tokens"]
        assert tokens == {kind: 2 * count for kind, count in usage.items()}, tokens
    changed = project.run("git", "diff", "--name-only", "main", task["branch"]).split()
    assert (task["verdict"], changed) == ("proved", ["rule1.py", "rule2.py"])
    assert project.run("git", "status", "--porcelain") == ""


def of(client: type[Client]) -> list[Scenario]:
    scenarios: list[Scenario] = []
    if client.has_hooks:
        scenarios += [
            gets_context_and_is_sent_back_until_it_has_proof,
            is_let_go_if_it_never_proves_and_so_are_others,
            works_where_pcl_is_not_installed,
        ]
    if client in (Client, Codex):
        scenarios.append(gets_its_task_again_after_compaction)
    return [*scenarios, is_driven_through_a_failure_to_a_proved_branch]
