//! Names, quantities and tables, for people.

/// The text with everything that a terminal could act on, or would not show, written as an escape.
pub fn printable(text: &str) -> String {
    let show = |c: char| match c {
        '"' | '\'' | '\\' => c.to_string(),
        _ => c.escape_debug().to_string(),
    };
    text.chars().map(show).collect()
}

/// So many bytes, in binary units.
pub fn size(bytes: u64) -> String {
    let power = (bytes.max(1).ilog2() / 10).min(4);
    let number = format!("{:.1}", bytes as f64 / 1024f64.powi(power as i32));
    let unit = ["B", "KiB", "MiB", "GiB", "TiB"][power as usize];
    format!("{} {unit}", number.trim_end_matches(".0"))
}

/// Reads a size such as `4096`, `64K` or `1 MiB`.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let (number, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let shift = match unit.trim().to_lowercase().as_str() {
        "" | "b" => Some(0),
        "k" | "kib" => Some(10),
        "m" | "mib" => Some(20),
        "g" | "gib" => Some(30),
        _ => None,
    };
    let bytes = shift.and_then(|shift| number.parse::<u64>().ok()?.checked_mul(1 << shift));
    bytes.ok_or_else(|| "a size is a whole number of bytes, or of K, M or G, as in 64M".into())
}

/// A number to three digits, with a decimal prefix on its unit.
pub fn scaled(value: f64, unit: &str) -> String {
    let (mut value, mut prefix) = (value, "");
    for larger in ["k", "M", "G", "T", "P"] {
        if value >= 999.5 {
            (value, prefix) = (value / 1e3, larger);
        }
    }
    let decimals = usize::from(value < 99.95) + usize::from(value < 9.995);
    format!("{value:.decimals$} {prefix}{unit}")
}

/// Lines the rows up under their headings. A heading that starts with `>` is set to the right.
pub fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let top = headings.iter().map(|heading| heading.trim_start_matches('>').to_owned()).collect();
    let escaped = rows.into_iter().map(|row| row.iter().map(|cell| printable(cell)).collect());
    let rows: Vec<Vec<String>> = [top].into_iter().chain(escaped).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: Vec<_> = (0..headings.len()).filter_map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(headings).zip(&widths).map(|((cell, heading), width)| {
            if heading.starts_with('>') {
                format!("{cell:>width$}")
            } else {
                format!("{cell:width$}")
            }
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_have_units() {
        assert_eq!([0, 1536, 256 << 20].map(size), ["0 B", "1.5 KiB", "256 MiB"]);
        let rates = [0.5, 999.7, 12.34e9, 150e12].map(|rate| scaled(rate, "B/s"));
        assert_eq!(rates, ["0.50 B/s", "1.00 kB/s", "12.3 GB/s", "150 TB/s"]);
    }

    #[test]
    fn sizes_are_read_or_refused() {
        assert_eq!(["17", "64k", "1 GiB"].map(parse_size), [Ok(17), Ok(64 << 10), Ok(1 << 30)]);
        for bad in ["", "K", "-1", "1.5M", "1T", "é", "99999999999999G"] {
            assert!(parse_size(bad).is_err(), "{bad}");
        }
    }
}
