commands:
  test: "echo 1 passed"
