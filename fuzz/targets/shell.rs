//! The shell commands in transcripts, and after a form feed, what they printed.
#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use pcl_transcripts::commands::Command;
use pcl_transcripts::places::Places;
use pcl_transcripts::shell;
use pcl_transcripts::workspace::Workspace;

const SEEDS: [&str; 6] = [
    "set -eo pipefail; cd web && CI=1 npx -y tsc --noEmit 2>&1 | tail -3 || echo 'no' > out.txt",
    "cat <<-'EOF' > a.py\nx = 1\nEOF\nbash -lc \"uv run --with x pytest -q\" & # later",
    "(sed -i s/a/b/ a.py; pnpm --filter app run test:unit) |& tee log; git apply x; make -C a check",
    "test result: ok. 3 passed; 0 failed\n",
    "x=$(docker compose exec app sh -c 'go vet'); echo \"rc=$?\"; go test | head -3\x0crc=1\nok  \ta\t1s",
    "python3 - <<E\nopen('a.py','w').write('')\nE\nmise run lint && pcl finish\x0c[lint] 1 issues:\n# fail 1",
];
const FOLDER: &str = "/shop";

static WORKSPACE: LazyLock<Workspace> =
    LazyLock::new(|| Workspace::find(Path::new(FOLDER), Some(Path::new(FOLDER))));

libfuzzer_sys::fuzz_target!(init: pcl_fuzz::seed("shell", SEEDS), |text: &str| {
    let (script, output) = text.split_once('\x0c').unwrap_or((text, text));
    let steps = shell::steps(script);
    assert!(steps.len() <= script.len() + 1);
    let folder = Path::new(FOLDER);
    let command = Command::read(script, folder, &mut Places::new(&WORKSPACE, folder));
    for status in [None, Some(true), Some(false)] {
        assert!(command.judge(status, Some(output)).len() <= command.most_effects());
    }
});
