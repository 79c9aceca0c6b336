//! When each launch ran.

use super::Collector;
use super::collector::Account;
use crate::sync::{Link, Lock};
use alloc::vec::Vec;
use core::fmt::{self, Write};

/// The launches that a collector keeps.
pub(super) struct Log(Lock<Kept>);

struct Kept {
    /// It never grows under the lock.
    spans: Vec<Span>,
    left_out: u64,
}

#[derive(Clone)]
struct Span {
    account: Link<Account>,
    /// On the process's clock.
    issued: u64,
    /// On the device's.
    start: u64,
    nanoseconds: u64,
}

impl Log {
    /// If there is no room for so many, it keeps as many as there is room for.
    pub(super) fn new(mut capacity: usize) -> Self {
        let mut spans = Vec::new();
        while spans.try_reserve_exact(capacity).is_err() {
            capacity /= 2;
        }
        Self(Lock::new(Kept { spans, left_out: 0 }))
    }

    pub(super) fn push(&self, account: &Link<Account>, issued: u64, start: u64, nanoseconds: u64) {
        self.0.with(|kept| match kept.spans.len() < kept.spans.capacity() {
            true => kept.spans.push(Span { account: account.clone(), issued, start, nanoseconds }),
            false => kept.left_out += 1,
        });
    }
}

/// Launches on a time line. It displays as Chrome's trace format, which Perfetto opens: each device
/// is a process, and launches that overlap are on different threads of it.
#[derive(Default)]
pub struct Trace {
    /// For each device, its launches in order, with `start` moved to the process's clock.
    devices: Vec<Vec<Span>>,
    left_out: u64,
}

impl Collector {
    /// The launches that have finished so far, if this collector [keeps](Self::timing) them.
    pub fn trace(&self) -> Trace {
        let Some(Log(kept)) = &self.0.log else { return Trace::default() };
        let (count, left_out) = kept.with(|kept| (kept.spans.len(), kept.left_out));
        let mut devices = Vec::<Vec<Span>>::new();
        for span in (0..count).map(|index| kept.with(|kept| kept.spans[index].clone())) {
            match devices.iter_mut().find(|spans| spans[0].account.device == span.account.device) {
                Some(spans) => spans.push(span),
                None => devices.push(alloc::vec![span]),
            }
        }
        for spans in &mut devices {
            // The clocks are set so that the promptest launch starts as it is issued.
            let lags = spans.iter().map(|span| span.start.wrapping_sub(span.issued).cast_signed());
            let lag = lags.min().unwrap_or(0).cast_unsigned();
            spans.iter_mut().for_each(|span| span.start = span.start.wrapping_sub(lag));
            spans.sort_unstable_by_key(|span| span.start);
        }
        Trace { devices, left_out }
    }
}

impl Trace {
    /// How many launches it holds.
    pub fn launches(&self) -> usize {
        self.devices.iter().map(Vec::len).sum()
    }

    /// How many more the collector had no room for.
    pub fn left_out(&self) -> u64 {
        self.left_out
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let origin = self.devices.iter().map(|spans| spans[0].start).min().unwrap_or(0);
        f.write_str(r#"{"displayTimeUnit":"ns","traceEvents":["#)?;
        for (process, spans) in (1..).zip(&self.devices) {
            let (comma, name) =
                (if process > 1 { "," } else { "" }, Text(&spans[0].account.device_name));
            write!(f, "{comma}\n{{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":{process},")?;
            write!(f, r#""args":{{"name":{name}}}}}"#)?;
            // When each thread is next free.
            let mut threads = Vec::<u64>::new();
            for Span { account, start, nanoseconds, .. } in spans {
                let free = threads.iter().position(|end| end <= start).unwrap_or(threads.len());
                threads.resize(threads.len().max(free + 1), 0);
                threads[free] = start.saturating_add(*nanoseconds);
                let (name, thread) = (Text(account.kernel.name), process * 1000 + free);
                let (start, length) = (Micros(start - origin), Micros(*nanoseconds));
                write!(f, ",\n{{\"ph\":\"X\",\"name\":{name},\"pid\":{process},\"tid\":{thread},")?;
                write!(f, r#""ts":{start},"dur":{length}}}"#)?;
            }
        }
        writeln!(f, "\n],\"otherData\":{{\"launchesLeftOut\":{}}}}}", self.left_out)
    }
}

impl fmt::Debug for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Trace of {} launches", self.launches())
    }
}

/// Nanoseconds, displayed as microseconds.
struct Micros(u64);

impl fmt::Display for Micros {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:03}", self.0 / 1000, self.0 % 1000)
    }
}

/// Displays as a JSON string.
struct Text<'a>(&'a str);

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        self.0.chars().try_for_each(|character| match character {
            '"' | '\\' | '\0'..' ' => write!(f, "\\u{:04x}", u32::from(character)),
            _ => f.write_char(character),
        })?;
        f.write_char('"')
    }
}
