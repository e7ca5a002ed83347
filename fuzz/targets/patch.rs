//! Patches, `diff -u` and `--name-status` lists.
#![no_main]

const SEEDS: [&str; 4] = [
    "diff --git a/a b.py b/a b.py\nnew file mode 100644\n--- /dev/null\n+++ b/a b.py\n@@ -0,0 +1,2 @@\n+x\n+y\n",
    "diff --git \"a/\\346\\n\" b/c\nrename from \"\\346\\n\"\nrename to c\n@@ -1,2 +1,2 @@ f\n-x\n+y\n z\n\\ No newline\n",
    "--- old/x.c\t2026-01-01\r\n+++ new/x.c\r\n\x1b[36m@@ -4 +4 @@\x1b[m\r\n-x\r\n+y\r\ndiff --cc m.rs\r\n",
    "M\tsrc/a.py\nR087\told.py\tnew.py\n",
];

libfuzzer_sys::fuzz_target!(init: pcl_fuzz::seed("patch", SEEDS), |bytes: &[u8]| {
    for file in pcl_code::diff::supplied::parse(bytes).into_iter().flatten() {
        assert!(file.ranges.iter().all(|(start, end)| start <= end));
        assert_eq!(file.added.iter().count(), file.added.count);
    }
});
