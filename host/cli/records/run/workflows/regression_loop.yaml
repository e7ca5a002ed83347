id: regression_loop
name: Regression check
type: closed_loop
version: "0.1.0"

goal:
  description: Show that what worked before the latest changes still works.
  completion:
    - the checks in pcl.yaml were run
    - each new failure is recorded as a defect

agents:
  verifier:
    mode: read_only
    purpose: Sort each failing check into a regression, a flaky test or a set-up problem.

steps:
  - id: run_lint
    command: project.commands.lint
    optional: true
  - id: run_typecheck
    command: project.commands.typecheck
    optional: true
  - id: run_unit_tests
    command: project.commands.test
    optional: true
  - id: classify_failures
    agent: verifier

budget:
  max_iterations: 1

stop_conditions:
  - the checks cannot be run
  - a critical defect turns up
