//! Reads many versions of files with one `git`.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::Stdio;

use bstr::ByteSlice;
use pcl_base::git;
use pcl_base::threads::beside;

/// A larger file is not read.
pub const LARGEST_BYTES: u64 = 8 << 20;

/// Gives `each` the position and contents of every name, such as `HEAD:./a.py` or an object id.
/// One that is missing, damaged or too large is passed over.
pub fn read(folder: &Path, names: &[String], mut each: impl FnMut(usize, &[u8])) -> io::Result<()> {
    if names.is_empty() {
        return Ok(());
    }
    let mut command = git::command(folder);
    command.args(["cat-file", "--batch", "--buffer"]).stderr(Stdio::null());
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (Some(mut input), Some(output)) = (child.stdin.take(), child.stdout.take()) else {
        return Err(io::ErrorKind::BrokenPipe.into());
    };
    let ask = move || {
        let lines: String = names.iter().map(|name| name.replace('\n', "?") + "\n").collect();
        input.write_all(lines.as_bytes())
    };
    let listen = || {
        let mut output = BufReader::new(output);
        for position in 0..names.len() {
            let mut header = Vec::new();
            output.read_until(b'\n', &mut header)?;
            // `<id> <type> <size>`, or the name and then `missing`.
            let size = header.trim_ascii().rsplit_str(" ").next().unwrap_or_default();
            let Ok(size) = size.to_str_lossy().parse::<u64>() else { continue };
            let mut object = output.by_ref().take(size + 1);
            if size > LARGEST_BYTES {
                io::copy(&mut object, &mut io::sink())?;
            } else {
                let mut contents = Vec::new();
                object.read_to_end(&mut contents)?;
                // A damaged object ends git's output early, and its start is not the file.
                if object.limit() == 0 {
                    contents.pop();
                    each(position, &contents);
                }
            }
        }
        io::Result::Ok(())
    };
    let (listened, _) = beside(listen, ask);
    child.wait()?;
    listened
}
