id: executor_smoke
name: Smoke test
type: closed_loop
version: "0.1.0"

goal:
  description: Try a run from start to end without any agent.
  completion:
    - the records are valid
    - the dashboard is written

agents: {}

steps:
  - id: validate_state
    command: pcl validate
  - id: render_dashboard
    command: pcl render

budget:
  max_iterations: 1

stop_conditions:
  - a command fails
