# Developer chores. Building and testing need only cargo and git.

# List the recipes
default:
    @just --list

# Rebuild the committed component; needs the Rust that guest/Cargo.toml pins, with wasm32-wasip2
component:
    cargo run --locked --quiet --package pcl-build-component

# Format, lint and test
check:
    cargo fmt --all
    cargo clippy --all-targets -- -D warnings
    cargo test

# Time the shipped binary beside its peers; name suites to run only those
bench *suites:
    cargo build --profile dist --locked
    python3 tools/bench {{ suites }}

# Fuzz each parser for some seconds; name targets to run only those; needs cargo-fuzz
fuzz seconds="600" *targets:
    bash tools/fuzz.sh {{ seconds }} {{ targets }}

# Refit the ranking's weights on the history of some clones (docs/ranking.md); needs numpy
refit +repositories:
    cargo build --release --locked
    python3 tools/fit/history.py {{ repositories }}
    just component

# Refit the weights that find a report's cause: CASES.jsonl… --repos DIR [--commits CLONE…]; needs numpy
refit-reports +arguments:
    cargo build --release --locked
    python3 tools/fit/reports.py {{ arguments }}
    just component

# Run every fixture in pcl, in Node and in Python, and require the same answers
hosts:
    cargo build --locked
    PCL_BIN="$PWD/target/debug/pcl" bash .ci/steps/embedding.sh

# Write this system's wheel to target/dist/; name targets for theirs; needs Python 3.11
wheel *targets:
    bash tools/dist/run.sh --wheel {{ targets }}

# Write every system's archive and wheel, and the npm package, to target/dist/; also needs npm
dist *targets:
    bash tools/dist/run.sh {{ targets }}

# Check that the tests notice changes to selection, budgets, drift and reconciliation; needs cargo-mutants
mutants *flags:
    cargo mutants -p pcl-guest {{ flags }} \
        -f guest/src/receipts/selection.rs -f guest/src/receipts/trust.rs \
        -f guest/src/pack/budget.rs -f guest/src/pack/tokens.rs \
        -f 'guest/src/drift/*.rs' -f guest/src/sessions/reconcile.rs

# Switch projects back and forth with the Python tool 0.2.4, 0.3.0 and 0.6.0
roundtrip:
    cargo build --locked
    PCL_BIN=target/debug/pcl bash .ci/steps/roundtrip.sh

# Let five clones edit, claim and sync at random, with kills and refused pushes, some number of times
converge cases="20":
    PCL_SYNC_CASES={{ cases }} cargo test --locked --test cli sync::random

# Kill writers 1,000 times, fill their disk, and run 16 at once; takes --seed N
stress *options:
    cargo build --release --locked
    python3 tools/state/stress.py target/release/pcl {{ options }}

# Play one scenario through the Python tool 0.3.0 and through ours, and compare
compat:
    cargo build --locked
    PCL_BIN=target/debug/pcl bash .ci/steps/compat.sh

# Run agents' real clients against a scripted model; name clients to run only those; needs Linux and npm
agents *clients:
    cargo build --locked
    python3 tools/agents {{ clients }}

# Kill `pcl run` at random until it has proved twenty tasks; takes --seed N and --rounds N
kill-run *options:
    cargo build --locked
    python3 tools/agents/kill.py {{ options }}

# Rewrite docs/commands.md from the command definitions
commands:
    PCL_UPDATE_DOCS=1 cargo test --locked --test cli terminal::the_command_reference

# Take screenshots of the dashboard into target/screenshots, and renew the README's; needs Chromium
screenshots:
    cargo build --locked
    PCL_BIN="$PWD/target/debug/pcl" bash tools/clients/run.sh node screenshots.js "$PWD/target/screenshots"
    cp target/screenshots/typical-top.png docs/dashboard.png
