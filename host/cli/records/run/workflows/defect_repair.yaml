id: defect_repair
name: Defect repair
type: closed_loop
version: "0.1.0"

goal:
  description: Repair one defect without breaking anything else.
  completion:
    - the tests of the defect pass
    - a verifier approved the repair

agents:
  explorer:
    mode: read_only
    purpose: Reproduce the defect and name its cause and the files involved.
  implementer:
    mode: workspace_write
    purpose: Remove the cause, changing no more than that takes.
  verifier:
    mode: read_only
    purpose: Try to show that the repair is wrong or incomplete.

steps:
  - id: inspect_defect
    agent: explorer
    output_schema: root_cause_report
  - id: implement_fix
    agent: implementer
    output_schema: patch_summary
  - id: run_targeted_tests
    command: project.commands.test
  - id: verify_fix
    agent: verifier
    output_schema: verification_report

budget:
  max_iterations: 2

stop_conditions:
  - two rounds fail in the same way
  - the repair needs a file that agents may not change
