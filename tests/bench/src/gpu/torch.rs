//! Running `peer.py`, which is built in.

use crate::cases::Case;
use std::io::ErrorKind;
use std::process::{Command, Stdio};

/// The script's status when it has no PyTorch, or that has no such GPU.
const ABSENT: i32 = 3;

/// PyTorch's seconds for each case on the GPU with this name, or why it cannot run there.
///
/// # Errors
/// It ran and failed.
pub fn times(gpu: &str, cases: &[&Case]) -> Result<Result<Vec<f64>, String>, String> {
    let python = std::env::var("KERNLET_PYTHON").unwrap_or_else(|_| "python3".into());
    let argument = |case: &&Case| {
        case.shape.iter().fold(case.name.to_owned(), |text, size| format!("{text},{size}"))
    };
    let mut command = Command::new(&python);
    command.args(["-c", include_str!("peer.py"), gpu]).args(cases.iter().map(argument));
    let output = match command.stderr(Stdio::inherit()).output() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return Ok(Err(format!("there is no `{python}`")));
        }
        output => output.map_err(|error| format!("cannot run `{python}`: {error}"))?,
    };
    let text = String::from_utf8_lossy(&output.stdout);
    if output.status.code() == Some(ABSENT) {
        return Ok(Err(text.trim().into()));
    }
    let times = text.lines().map(str::parse).collect::<Result<Vec<f64>, _>>();
    match times {
        Ok(times) if output.status.success() && times.len() == cases.len() => Ok(Ok(times)),
        _ => Err(format!("PyTorch's side failed ({}) after printing {text:?}", output.status)),
    }
}
