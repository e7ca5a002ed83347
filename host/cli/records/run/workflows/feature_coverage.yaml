id: feature_coverage
name: Feature coverage
type: closed_loop
version: "0.1.0"

goal:
  description: List what the product does for its users, and give each feature stories and tests.
  completion:
    - each feature is recorded
    - each feature has a story that states its expected behavior
    - each story has a test or a waiver

agents:
  mapper:
    mode: read_only
    purpose: Find every place where a user meets the product, such as pages, commands and APIs.
  story_writer:
    mode: read_only
    purpose: Say for each feature who uses it, what for, and what must happen.
  test_designer:
    mode: read_only
    purpose: Plan tests for each story that cover success, failure, limits and permissions.

steps:
  - id: map_surfaces
    agent: mapper
    output_schema: feature_surface_report
  - id: register_features
    command: pcl feature add
  - id: generate_stories
    agent: story_writer
  - id: generate_tests
    agent: test_designer
  - id: validate
    command: pcl validate

budget:
  max_iterations: 2

stop_conditions:
  - nobody can say what a feature should do
  - two rounds miss the same feature
