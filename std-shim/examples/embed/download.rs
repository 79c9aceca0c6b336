//! Fetching the model from Hugging Face.

use crate::Failure;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{env, fs};

const MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";
const FILES: [&str; 4] =
    ["config.json", "sentence_bert_config.json", "vocab.txt", "model.safetensors"];

/// The model's folder in the user's cache. Whatever it lacks is fetched.
pub fn cached() -> Result<PathBuf, Failure> {
    let cache =
        kernlet::cache::folder().ok_or("there is no cache folder: pass `--model FOLDER`")?;
    let endpoint = env::var("HF_ENDPOINT").ok().filter(|it| !it.is_empty());
    let folder = cache.join("models").join(MODEL);
    fetch(endpoint.as_deref().unwrap_or("https://huggingface.co"), &folder)?;
    Ok(folder)
}

/// A file gets its name only once it is whole, so a download that is cut off is never used.
pub fn fetch(endpoint: &str, folder: &Path) -> Result<(), Failure> {
    for name in FILES.into_iter().filter(|name| !folder.join(name).exists()) {
        let url = format!("{}/{MODEL}/resolve/main/{name}", endpoint.trim_end_matches('/'));
        let partial = folder.join(format!("{name}.{}.partial", process::id()));
        eprintln!("fetching {url}");
        let mut curl = Command::new("curl");
        curl.args(["--fail", "--silent", "--show-error", "--location", "--create-dirs"]);
        // Otherwise a server that has stalled is waited for without end.
        curl.args(["--connect-timeout", "30", "--speed-limit", "1", "--speed-time", "60"]);
        let why = match curl.arg("--output").arg(&partial).arg("--url").arg(&url).output() {
            Ok(outcome) if outcome.status.success() => {
                fs::rename(&partial, folder.join(name))?;
                continue;
            }
            Ok(outcome) => String::from_utf8_lossy(&outcome.stderr).trim().to_owned(),
            Err(error) => format!("curl does not start: {error}"),
        };
        _ = fs::remove_file(&partial);
        let remedy = "or pass `--model` a folder with a copy of the model";
        return Err(format!("cannot fetch {url} ({why}): try again, {remedy}").into());
    }
    Ok(())
}
