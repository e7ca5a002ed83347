project:
  name: {name}

# `pcl finish` runs these in a shell: lint, typecheck, test, e2e, build.
commands:
{commands}
# Never indexed or quoted, beside the usual credential files. Patterns are as in .gitignore.
code_index:
  sensitive_exclude: []
