//! Text for a terminal. Control characters in what users wrote are shown, never obeyed.

use std::fmt::{Display, Write};

use anstyle::Style;
use pcl_base::terminal::one_line;
use unicode_width::UnicodeWidthStr;

const HEADING: Style = Style::new().bold();
const COLUMN_GAP: usize = 2;
const WIDEST_COLUMN: usize = 120;

#[derive(Default)]
pub struct Page {
    text: String,
}

impl Page {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn without_styles(&self) -> String {
        anstream::adapter::strip_str(&self.text).to_string()
    }

    pub fn line(&mut self, text: impl Display) {
        self.text += &one_line(&text.to_string());
        self.text.push('\n');
    }

    /// Several lines, such as a description or a Markdown document.
    pub fn block(&mut self, text: &str) {
        for line in text.lines() {
            self.line(line);
        }
    }

    /// A line for each of the first `most`, and one for how many are left. Each begins with `lead`.
    pub fn some_lines(&mut self, lead: &str, lines: &[impl Display], most: usize) {
        for line in lines.iter().take(most) {
            self.line(format_args!("{lead}{line}"));
        }
        if lines.len() > most {
            self.line(format_args!("{lead}and {} more", lines.len() - most));
        }
    }

    /// A bold line, set off from what came before.
    pub fn heading(&mut self, text: impl Display) {
        let gap = if self.text.is_empty() { "" } else { "\n" };
        let _ = writeln!(self.text, "{gap}{HEADING}{}{HEADING:#}", one_line(&text.to_string()));
    }

    /// Aligned `label  value` pairs. Empty values are left out.
    pub fn fields<'a>(&mut self, pairs: impl IntoIterator<Item = (&'a str, String)>) {
        let filled = pairs.into_iter().filter(|(_, value)| !value.is_empty());
        self.align(filled.map(|(label, value)| [label.to_owned(), value]).collect(), false);
    }

    /// Aligned columns under a bold header.
    pub fn table<const N: usize>(
        &mut self,
        header: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) {
        let mut all_rows = vec![header.map(String::from)];
        all_rows.extend(rows);
        self.align(all_rows, true);
    }

    fn align<const N: usize>(&mut self, rows: Vec<[String; N]>, has_header: bool) {
        let mut widths = [0; N];
        for row in &rows {
            for (width, cell) in widths.iter_mut().zip(row) {
                // One long value would otherwise be paid for in padding on every row.
                let own = one_line(cell).width();
                if own <= WIDEST_COLUMN {
                    *width = own.max(*width);
                }
            }
        }
        for (number, row) in rows.iter().enumerate() {
            let mut line = String::new();
            for (cell, width) in row.iter().zip(widths) {
                let cell = one_line(cell);
                line += &cell;
                line += &" ".repeat(width.saturating_sub(cell.width()) + COLUMN_GAP);
            }
            let style = if has_header && number == 0 { HEADING } else { Style::new() };
            let _ = writeln!(self.text, "{style}{}{style:#}", line.trim_end());
        }
    }
}

/// Such as `a, b and 3 more`.
pub fn first_few(items: &[impl Display], most: usize) -> String {
    let named: Vec<String> = items.iter().take(most).map(ToString::to_string).collect();
    match items.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}
