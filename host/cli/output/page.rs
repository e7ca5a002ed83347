//! Text for a terminal. Control characters in what users wrote are shown, never obeyed.

use std::fmt::{Display, Write};

use anstyle::Style;
use pcl_base::terminal::one_line;
use unicode_width::UnicodeWidthStr;

const HEADING: Style = Style::new().bold();

#[derive(Default)]
pub struct Page {
    text: String,
}

impl Page {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn line(&mut self, text: impl Display) {
        self.text += &one_line(&text.to_string());
        self.text.push('\n');
    }

    /// Several lines, such as a description or a Markdown document.
    pub fn block(&mut self, text: &str) {
        text.lines().for_each(|line| self.line(line));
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
        self.align([header.map(String::from)].into_iter().chain(rows).collect(), true);
    }

    fn align<const N: usize>(&mut self, rows: Vec<[String; N]>, has_header: bool) {
        let widths: [usize; N] = std::array::from_fn(|column| {
            rows.iter().map(|row| one_line(&row[column]).width()).max().unwrap_or(0)
        });
        for (number, row) in rows.iter().enumerate() {
            let mut line = String::new();
            for (cell, width) in row.iter().map(|cell| one_line(cell)).zip(widths) {
                line += &cell;
                line.extend(std::iter::repeat_n(' ', width - cell.width() + 2));
            }
            let style = if has_header && number == 0 { HEADING } else { Style::new() };
            let _ = writeln!(self.text, "{style}{}{style:#}", line.trim_end());
        }
    }
}
