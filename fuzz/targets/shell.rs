//! The shell commands in transcripts, and what a check printed.
#![no_main]

use pcl_transcripts::{checks, shell};

const SEEDS: [&str; 4] = [
    "set -eo pipefail; cd web && CI=1 npx -y tsc --noEmit 2>&1 | tail -3 || echo 'no' > out.txt",
    "cat <<-'EOF' > a.py\nx = 1\nEOF\nbash -lc \"uv run --with x pytest -q\" & # later",
    "(sed -i s/a/b/ a.py; pnpm --filter app run test:unit) |& tee log; git apply x; make -C a check",
    "test result: ok. 3 passed; 0 failed\n",
];

libfuzzer_sys::fuzz_target!(init: pcl_fuzz::seed("shell", SEEDS), |script: &str| {
    let steps = shell::steps(script);
    assert!(steps.len() <= script.len() + 1);
    checks::effects(&steps, &|path| path.is_relative());
    checks::printed_result(script);
});
