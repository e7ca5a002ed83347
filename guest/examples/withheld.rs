//! Lists every line of some files that holds a secret, to check the rule on real code.
//!
//! Run it in a repository: `git ls-files | withheld`. It prints the secrets themselves.

use std::{fs, io};

use pcl_guest::Component;
use pcl_guest::wit::secrets::{Guest, MaskingRequest, Passage};

fn main() -> io::Result<()> {
    let (mut line_count, mut withheld_count) = (0, 0);
    for path in io::stdin().lines() {
        let path = path?;
        let Ok(text) = fs::read_to_string(&path) else { continue };
        line_count += text.lines().count();

        let passages = vec![Passage { path: Some(path.clone()), text: text.clone() }];
        let mut answers = Component::mask(MaskingRequest { passages, environment: vec![] });
        let Some(masked) = answers.remove(0) else { continue };
        for (number, (line, masked_line)) in (1..).zip(text.lines().zip(masked.lines())) {
            if line != masked_line {
                withheld_count += 1;
                println!("{path}:{number}: {}", line.trim());
            }
        }
    }
    eprintln!("{withheld_count} of {line_count} lines");
    Ok(())
}
