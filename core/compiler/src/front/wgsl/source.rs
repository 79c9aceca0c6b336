//! The text of a shader: parsing it, and saying where in it something is wrong.

use super::dialect;
use naga::{Module, Span};
use std::iter;
use std::rc::Rc;

/// The most characters of a line that an error quotes.
const MOST_QUOTED: usize = 160;

/// Why a shader cannot be imported.
#[derive(Debug)]
pub struct Refusal {
    /// Where in the text, if that is known.
    pub span: Span,
    pub message: String,
}

impl Refusal {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into() }
    }
}

pub struct Source {
    /// The file, as the macro call names it.
    pub path: Rc<str>,
    text: String,
    /// Where each line starts.
    lines: Vec<usize>,
}

impl Source {
    pub fn new(path: &str, text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let mut source = Self { path: path.into(), text: String::new(), lines: Vec::new() };
        source.set(text);
        source
    }

    fn set(&mut self, text: String) {
        self.lines = iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        self.text = text;
    }

    /// The line, from 1, on which `span` starts.
    pub fn line(&self, span: Span) -> Option<u32> {
        let start = span.to_range()?.start;
        Some(self.lines.partition_point(|&line| line <= start) as u32)
    }

    /// The name that `span` starts with, such as that of the function that it calls.
    pub fn word(&self, span: Span) -> &str {
        let text = span.to_range().and_then(|range| self.text.get(range)).unwrap_or_default();
        text.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
    }

    /// Where an entry point is declared, which naga does not keep.
    pub fn entry(&self, name: &str) -> Span {
        let is_declared = |&(at, _): &(usize, &str)| {
            let (before, after) = (&self.text[..at], &self.text[at + name.len()..]);
            before.trim_end().ends_with("fn") && after.trim_start().starts_with('(')
        };
        let found = self.text.match_indices(name).find(is_declared);
        found.map_or(Span::UNDEFINED, |(at, _)| (at..at + name.len()).into())
    }

    /// The text of the compile error.
    pub fn describe(&self, Refusal { span, message }: &Refusal) -> String {
        let Some(number) = self.line(*span) else { return format!("{}: {message}", self.path) };
        let line = self.text[self.lines[number as usize - 1]..].lines().next().unwrap_or_default();
        let quoted: String = line.trim().chars().take(MOST_QUOTED).collect();
        format!("{}:{number}: {message}\n{number} | {quoted}", self.path)
    }

    /// Parses the text. Where naga only lacks a word, the text is mended, and no line moves.
    pub fn parse(&mut self) -> Result<Module, Refusal> {
        loop {
            let error = match naga::front::wgsl::parse_str(&self.text) {
                Ok(module) => return Ok(module),
                Err(error) => error,
            };
            let span = error.labels().next().map_or(Span::UNDEFINED, |(span, _)| span);
            if let Some(text) = dialect::mended(&self.text, span, error.message()) {
                self.set(text);
                continue;
            }
            let labels = error.labels().map(|(_, label)| label);
            let labels = labels.filter(|label| !matches!(*label, "" | "see msg"));
            let details = labels.chain(error.notes()).filter(|it| !error.message().contains(it));
            let parts: Vec<&str> = iter::once(error.message()).chain(details).collect();
            return Err(Refusal::new(span, parts.join("; ")));
        }
    }
}
