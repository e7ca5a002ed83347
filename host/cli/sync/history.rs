//! The commits of the shared ref. Each holds one file, with only the changes that it adds, so
//! reading and writing cost the same however long the history is.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Stdio};

use bstr::ByteSlice;
use pcl_base::clock::Now;
use pcl_base::error::{Error, Exit, Result};
use pcl_base::git;
use pcl_store::sharing::{LONGEST_LINE_BYTES, Sealed};

use super::outgoing::Author;
use super::proof;

/// A later format gets another name.
const FILE: &str = "changes-v1.jsonl";
/// A file is ended once it is past this. Hosts refuse files of about 100 MB.
const FULL_FILE_BYTES: usize = 16 << 20;
const LARGEST_FILE_BYTES: usize = FULL_FILE_BYTES + LONGEST_LINE_BYTES + 1;
const MOST_BYTES_AT_ONCE: usize = 1 << 30;
/// Each takes about a kilobyte of memory beside its text.
const MOST_CHANGES_AT_ONCE: usize = 1_000_000;
/// Only `git fast-import` sees this name: the ref is never written.
const SCRATCH_REF: &str = "refs/pcl/outgoing";

/// What a ref has gained since a known commit.
#[derive(Default)]
pub struct Fetched {
    pub tip: Option<String>,
    pub commits: BTreeSet<String>,
    /// False if the known commit is no longer part of it, so that all of it was read.
    pub continues_known: bool,
    /// Oldest first.
    pub changes: Vec<Sealed>,
    /// How often something was passed over, for each reason.
    pub faults: BTreeMap<String, usize>,
}

/// `prefix` is the project's folder in the repository.
pub fn read(folder: &Path, prefix: &Path, name: &str, known: Option<&str>) -> Result<Fetched> {
    let mut objects = Objects::open(folder).map_err(git::cannot_run)?;
    let fetched = walk(&mut objects, prefix, name, known);
    objects.close();
    fetched.map_err(|cause| {
        Error::new(
            Exit::Failed,
            "sync_history_unreadable",
            format!("cannot read what was fetched: {cause}"),
        )
        .hint(
            "delete refs/pcl/sync on the remote; each clone's next sync puts back all that it has",
        )
    })
}

fn walk(
    objects: &mut Objects,
    prefix: &Path,
    name: &str,
    known: Option<&str>,
) -> io::Result<Fetched> {
    let mut fetched = Fetched::default();
    let mut newest_first = Vec::new();
    let mut next = Some(name.to_owned());
    while let Some(name) = next {
        let commit = objects.get(&name, "commit")?;
        let (id, text) =
            commit.ok_or_else(|| io::Error::other(format!("{name} is not a commit")))?;
        fetched.tip.get_or_insert_with(|| id.clone());
        if known == Some(id.as_str()) {
            fetched.continues_known = true;
            break;
        }
        // Sync makes no merges. What a merge by hand brought in is sent again by whoever has it.
        let mut headers = text.split_str("\n").take_while(|line| !line.is_empty());
        next = headers
            .find_map(|line| line.strip_prefix(b"parent "))
            .map(|it| it.to_str_lossy().into());
        fetched.commits.insert(id.clone());
        newest_first.push(id);
    }

    // Nothing is parsed until all is known to be within the limits, so a refusal comes quickly.
    let (mut files, mut count) = (Vec::new(), 0);
    for commit in newest_first.iter().rev() {
        let Some((_, file)) = objects.get(&format!("{commit}:{FILE}"), "blob")? else {
            *fetched
                .faults
                .entry(format!("a commit has no {FILE} that we can read"))
                .or_default() += 1;
            continue;
        };
        count += lines(&file).count();
        if count > MOST_CHANGES_AT_ONCE {
            let message = format!("it has more than {MOST_CHANGES_AT_ONCE} changes");
            return Err(io::Error::other(message));
        }
        files.push(file);
    }
    for file in files {
        for line in lines(&file) {
            match read_line(line, prefix) {
                Ok(change) => fetched.changes.push(change),
                Err(fault) => *fetched.faults.entry(fault).or_default() += 1,
            }
        }
    }
    Ok(fetched)
}

fn lines(file: &[u8]) -> impl Iterator<Item = &[u8]> {
    file.split_str("\n").filter(|line| !line.is_empty())
}

fn read_line(line: &[u8], prefix: &Path) -> Result<Sealed, String> {
    let sealed = Sealed::read(line.to_str().map_err(|_| "it is not UTF-8")?)?;
    proof::check(&sealed.change, prefix)?;
    Ok(sealed)
}

/// One `git cat-file`, asked for one object after another.
struct Objects {
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    bytes_read: usize,
}

impl Objects {
    fn open(folder: &Path) -> io::Result<Self> {
        let mut command = git::command(folder);
        command.args(["--no-replace-objects", "cat-file", "--batch"]).stderr(Stdio::null());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (Some(input), Some(output)) = (child.stdin.take(), child.stdout.take()) else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        Ok(Self { child, input, output: BufReader::new(output), bytes_read: 0 })
    }

    /// Its id and contents, unless it is missing, of another type, or too large.
    fn get(&mut self, name: &str, wanted_type: &str) -> io::Result<Option<(String, Vec<u8>)>> {
        self.input.write_all(format!("{name}\n").as_bytes())?;
        let mut header = String::new();
        if self.output.read_line(&mut header)? == 0 {
            return Err(io::Error::other("git stopped"));
        }
        let [id, object_type, size] = header.split_whitespace().collect::<Vec<_>>()[..] else {
            return Ok(None);
        };
        let size: usize = size.parse().map_err(io::Error::other)?;
        self.bytes_read = self.bytes_read.saturating_add(size);
        if self.bytes_read > MOST_BYTES_AT_ONCE {
            return Err(io::Error::other("it is over the limit of 1 GiB"));
        }
        // A newline follows the contents.
        if object_type != wanted_type || size > LARGEST_FILE_BYTES {
            io::copy(&mut self.output.by_ref().take(size as u64 + 1), &mut io::sink())?;
            return Ok(None);
        }
        let mut contents = vec![0; size + 1];
        self.output.read_exact(&mut contents)?;
        contents.pop();
        Ok(Some((id.into(), contents)))
    }

    fn close(self) {
        let Self { mut child, input, output, .. } = self;
        drop((input, output));
        let _ = child.wait();
    }
}

/// Writes `changes` as commits on `parent`, and returns the last. No ref moves.
pub fn append(
    folder: &Path,
    parent: Option<&str>,
    changes: &[Sealed],
    author: &Author,
    now: Now,
) -> Result<String> {
    let mut files = vec![String::new()];
    for sealed in changes {
        match files.last_mut() {
            Some(file) if file.len() < FULL_FILE_BYTES => *file += &format!("{}\n", sealed.line),
            _ => files.push(format!("{}\n", sealed.line)),
        }
    }

    let data = |text: &str| format!("data {}\n{text}\n", text.len());
    let Author { name, email } = author;
    let mut script = String::new();
    for (number, file) in files.iter().enumerate() {
        script += &format!("commit {SCRATCH_REF}\nmark :1\n");
        script += &format!("committer {name} <{email}> {} +0000\n", now.unix_seconds().max(0));
        script += &data("Share changes to tasks\n");
        if let (0, Some(parent)) = (number, parent) {
            script += &format!("from {parent}\n");
        }
        script += &format!("deleteall\nM 100644 inline {FILE}\n{}\n", data(file));
    }
    script += &format!("get-mark :1\nreset {SCRATCH_REF}\n\ndone\n");

    let mut command = git::command(folder);
    command.args(["fast-import", "--quiet", "--done"]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(git::cannot_run)?;
    // If git stops reading, its own message says why.
    let _ = child.stdin.take().map(|mut input| input.write_all(script.as_bytes()));
    let done = child.wait_with_output().map_err(git::cannot_run)?;
    if !done.status.success() {
        let said = String::from_utf8_lossy(&done.stderr);
        let cause = said.lines().next().unwrap_or("no message");
        return Err(Error::data_store(format!("git cannot write a commit: {cause}"))
            .hint("check free space, and that the repository's .git folder is writable"));
    }
    Ok(String::from_utf8_lossy(&done.stdout).trim().into())
}
