//! Source text, indented by its braces.

/// Lines of Rust or WGSL.
#[derive(Default)]
pub struct Lines {
    pub text: String,
    depth: usize,
}

impl Lines {
    /// Lines inside a function.
    pub fn body() -> Self {
        Self { text: String::new(), depth: 1 }
    }

    /// Appends a line, indented as the braces so far say.
    pub fn push(&mut self, line: impl AsRef<str>) {
        let line = line.as_ref();
        self.depth -= usize::from(line.starts_with('}'));
        self.append(line);
        self.depth += usize::from(line.ends_with('{'));
    }

    /// Puts a line at an earlier place, at the present depth.
    pub fn insert(&mut self, at: usize, line: &str) {
        let rest = self.text.split_off(at);
        self.append(line);
        self.text.push_str(&rest);
    }

    fn append(&mut self, line: &str) {
        self.text.extend(std::iter::repeat_n("    ", if line.is_empty() { 0 } else { self.depth }));
        self.text.push_str(line);
        self.text.push('\n');
    }
}
