//! A Jupyter notebook, and after a form feed, a patch to it.
#![no_main]

use pcl_code::diff::supplied;
use pcl_code::notebook;

const SEEDS: [&str; 3] = [
    "{\"cells\": [\n{\"cell_type\": \"markdown\", \"source\": [\n\"Fit\\n\",\n\"it\"\n]},\n\
     {\"cell_type\": \"code\", \"outputs\": [{}], \"source\": [\n\"fit(a)\"\n]}]}\
     \x0c--- a/a.ipynb\n+++ b/a.ipynb\n@@ -7 +7 @@\n-\"fit()\",\n+\"fit(a)\"\n",
    r#"{"worksheets": [{"cells": [{"input": "a = 1\r\nb = 2"}, {"source": []}, {"source": null}]}]}"#,
    "{\"cells\": [{\"source\": \"a\"}]}\x0c--- a/a\n+++ b/a\n@@ -0,0 +1 @@\n+{\"cells\": [{\"source\": \"a\"}]}\n",
];

libfuzzer_sys::fuzz_target!(init: pcl_fuzz::seed("notebook", SEEDS), |text: &str| {
    let (json, patch) = text.split_once('\x0c').unwrap_or((text, ""));
    let Some(cells) = notebook::cells(json) else { return };
    let length = cells.text.lines().count() as u32;
    let mut last_end = 0;
    for span in &cells.spans {
        assert!(last_end < span.start && span.start <= span.end && span.end <= length, "{span:?}");
        last_end = span.end;
    }
    for mut change in supplied::parse(patch.as_bytes()).into_iter().flatten() {
        notebook::narrow(&mut change, cells.text.as_bytes());
        assert!(change.ranges.iter().all(|&(start, end)| start <= end && end <= length));
    }
});
