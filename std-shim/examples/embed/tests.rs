use super::*;
use kernlet::stats::{Mode, observe};
use serde_json::Value;
use std::fs;
use std::sync::{Mutex, MutexGuard};

/// A dry run is a mode of the whole process, so the tests that launch take turns.
fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    kernlet::cache::set_enabled(false);
    TURN.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

/// The real model's folder.
fn model() -> Option<PathBuf> {
    let folder = std::env::var_os("KERNLET_MINILM").map(PathBuf::from);
    if folder.is_none() {
        // Unlike `eprintln!`, this is not captured.
        io::stderr()
            .write_all(b"SKIPPED the real model: KERNLET_MINILM names no folder\n")
            .unwrap();
    }
    folder
}

/// Texts, with the ids and embeddings that sentence-transformers 5.3 gives: see `reference.py`.
fn reference() -> Vec<(String, Vec<u32>, Vec<f32>)> {
    let rows: Vec<Value> = serde_json::from_str(include_str!("reference.json")).unwrap();
    let row = |it: Value| Value::from_iter(["text", "ids", "embedding"].map(|key| it[key].clone()));
    rows.into_iter().map(|it| serde_json::from_value(row(it)).unwrap()).collect()
}

fn cosine(a: &[f32], b: &[f32]) -> f32 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
}

#[test]
fn tokens_are_the_references() {
    let Some(folder) = model() else { return };
    let files::Config { words, most_tokens: most, .. } = files::Config::read(&folder).unwrap();
    let vocabulary = Vocabulary::load(&folder, words).unwrap();
    for (text, ids, _) in reference() {
        let is_cut = ids.len() == 256;
        assert_eq!(vocabulary.encode(&text, most), (ids, is_cut), "{text}");
    }
}

#[test]
fn embeddings_are_the_references_on_every_device() {
    let (Some(folder), _turn) = (model(), turn()) else { return };
    kernlet::tune::set_policy(kernlet::tune::Policy::Off);
    // A debug build is too slow for the longest texts.
    let most = if cfg!(debug_assertions) { 9 } else { 256 };
    let rows = reference().into_iter().filter(|(_, ids, _)| ids.len() <= most);
    let (texts, wanted): (Vec<_>, Vec<_>) = rows.map(|(_, ids, wanted)| (ids, wanted)).unzip();
    for device in kernlet::devices() {
        let found = Encoder::load(&device, &folder).unwrap().embed(&texts).unwrap();
        for (found, wanted) in found.chunks(384).zip(&wanted) {
            assert!(cosine(found, wanted) >= 0.9999, "{} on {device}", cosine(found, wanted));
        }
    }
}

/// Writes a tiny model with arbitrary weights.
fn tiny(folder: &Path) {
    let config = r#"{"vocab_size": 8, "max_position_embeddings": 6, "type_vocab_size": 2,
        "hidden_size": 12, "intermediate_size": 20, "num_attention_heads": 3, "num_hidden_layers": 1}"#;
    fs::write(folder.join("config.json"), config).unwrap();
    fs::write(folder.join("vocab.txt"), "[PAD]\n[UNK]\n[CLS]\n[SEP]\ncat\ndog\n##s\n!\n").unwrap();
    let tables = [("word", 8), ("position", 6), ("token_type", 2)];
    let table = |(name, rows)| (format!("embeddings.{name}_embeddings.weight"), vec![rows, 12]);
    let mut shapes = Vec::from(tables.map(table));
    for (name, shape) in [
        ("embeddings.LayerNorm", &[12][..]),
        ("encoder.layer.0.attention.self.query", &[12, 12]),
        ("encoder.layer.0.attention.self.key", &[12, 12]),
        ("encoder.layer.0.attention.self.value", &[12, 12]),
        ("encoder.layer.0.attention.output.dense", &[12, 12]),
        ("encoder.layer.0.attention.output.LayerNorm", &[12]),
        ("encoder.layer.0.intermediate.dense", &[20, 12]),
        ("encoder.layer.0.output.dense", &[12, 20]),
        ("encoder.layer.0.output.LayerNorm", &[12]),
    ] {
        shapes.push((format!("{name}.weight"), shape.to_vec()));
        shapes.push((format!("{name}.bias"), vec![shape[0]]));
    }
    let weights: Vec<u8> = (0..999).flat_map(|i| ((i * i) as f32).sin().to_le_bytes()).collect();
    let tensors = shapes.into_iter().enumerate().map(|(nth, (name, shape))| {
        let bytes = &weights[100 * nth..][..4 * shape.iter().product::<usize>()];
        let view = safetensors::tensor::TensorView::new(safetensors::Dtype::F32, shape, bytes);
        (name, view.unwrap())
    });
    let bytes = safetensors::serialize(tensors, None).unwrap();
    fs::write(folder.join("model.safetensors"), bytes).unwrap();
}

fn rank(folder: &Path, query: &str, lines: &[u8]) -> Result<String, String> {
    let file = folder.join("lines.txt");
    fs::write(&file, lines).unwrap();
    let (request, mut out) =
        (Request { model: Some(folder.into()), top: 3, query: query.into(), file }, Vec::new());
    run(&kernlet::cpu(), &request, &mut out).map_err(|error| error.to_string())?;
    Ok(String::from_utf8(out).unwrap())
}

#[test]
fn lines_are_ranked_whatever_ends_them() {
    let (folder, _turn) = (tempfile::tempdir().unwrap(), turn());
    tiny(folder.path());
    let ranked =
        rank(folder.path(), "CATS", b"dog\n\ndogs !\n  cats\ncat dog cat dog cat\n").unwrap();
    assert!(ranked.starts_with(" 1.000      4  cats\n") && ranked.lines().count() == 3, "{ranked}");
    let windows = "\u{feff}dog\r\n\r\ndogs !\r\n  cats\rcat dog cat dog cat";
    assert_eq!(rank(folder.path(), "CATS", windows.as_bytes()).unwrap(), ranked);
}

#[test]
fn padding_changes_no_embedding_and_a_dry_run_leaves_nothing_to_do() {
    let (folder, _turn) = (tempfile::tempdir().unwrap(), turn());
    kernlet::tune::set_policy(kernlet::tune::Policy::Full);
    tiny(folder.path());
    let texts = [vec![2, 4, 3], vec![2, 5, 6, 7, 4, 3], vec![2, 3], vec![2, 7, 7, 3]];
    for device in kernlet::devices() {
        let encoder = Encoder::load(&device, folder.path()).unwrap();
        let (dry, real) = (Collector::new(), Collector::new());
        encoder.warm_up(&texts, &dry).unwrap();
        let guard = observe(Mode::Execute, &real).unwrap();
        let together = encoder.embed(&texts).unwrap();
        drop(guard);
        let (dry, real) = (dry.statistics(), real.statistics());
        assert!(dry.kernels.registered > 0 && real.launches > 0);
        assert!(dry.trials > 0 || device != kernlet::cpu());
        assert_eq!((real.trials, real.tunes.made, real.kernels.made), (0, 0, 0), "{device}");
        for (text, together) in texts.chunks(1).zip(together.chunks(12)) {
            assert!(cosine(&encoder.embed(text).unwrap(), together) > 0.99999);
        }
    }
}

#[test]
fn bad_input_is_named() {
    let (folder, _turn) = (tempfile::tempdir().unwrap(), turn());
    let folder = folder.path();
    let refused = |lines: &[u8], wanted: &str| {
        let error = rank(folder, "cat", lines).unwrap_err();
        assert!(error.contains(wanted), "{error}");
    };
    refused(b" \n\n", "lines.txt has no text");
    refused(b"caf\xe9", "not UTF-8");
    refused(b"c\0a\0t\0", "not UTF-8");
    refused(b"cat", "config.json");
    for (file, from, to, wanted) in [
        ("config.json", "20", "24", "is F32 [20, 12], and not F32 [24, 12]"),
        ("config.json", "{", r#"{"hidden_act": "relu","#, "`hidden_act` in config.json"),
        ("config.json", "heads\": 3", "heads\": 0", "`num_attention_heads`"),
        ("vocab.txt", "[CLS]", "[cls]", "lacks the token [CLS]"),
        ("vocab.txt", "cat\n", "1\n2\n3\n4\ncat\n", "it has 12 tokens, and `vocab_size` is 8"),
        ("vocab.txt", "cat\n", "", "it has 7 tokens"),
    ] {
        tiny(folder);
        let text = fs::read_to_string(folder.join(file)).unwrap();
        fs::write(folder.join(file), text.replace(from, to)).unwrap();
        refused(b"cat", wanted);
    }
    tiny(folder);
    for (file, text, wanted) in [
        ("modules.json", r#"[{"type": "models.Pooling"}, {"type": "models.Dense"}]"#, "Dense`"),
        ("tokenizer_config.json", r#"{"strip_accents": false}"#, "`strip_accents`"),
        ("tokenizer_config.json", r#"{"tokenize_chinese_chars": false}"#, "only true works"),
    ] {
        fs::write(folder.join(file), text).unwrap();
        refused(b"cat", wanted);
        fs::remove_file(folder.join(file)).unwrap();
    }
    let weights = fs::read(folder.join("model.safetensors")).unwrap();
    fs::write(folder.join("model.safetensors"), &weights[..weights.len() - 1]).unwrap();
    refused(b"cat", "model.safetensors");
    for arguments in [&["cat"][..], &["--top", "x", "a", "b"], &["--fast", "a", "b"], &[" ", "b"]] {
        assert!(Request::parse(arguments.iter().map(OsString::from)).is_err());
    }
}

#[test]
#[cfg(unix)]
fn a_download_that_fails_keeps_only_whole_files() {
    if std::process::Command::new("curl").arg("--version").output().is_err() {
        return io::stderr().write_all(b"SKIPPED downloading: there is no curl\n").unwrap();
    }
    let (hub, cache) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let served = hub.path().join("sentence-transformers/all-MiniLM-L6-v2/resolve/main");
    fs::create_dir_all(&served).unwrap();
    tiny(&served);
    let endpoint = format!("file://{}", hub.path().display());
    let error = download::fetch(&endpoint, cache.path()).unwrap_err().to_string();
    assert!(error.contains("sentence_bert_config.json") && error.contains("--model"), "{error}");
    assert_eq!(fs::read_dir(cache.path()).unwrap().count(), 1);
    fs::write(served.join("sentence_bert_config.json"), r#"{"max_seq_length": 4}"#).unwrap();
    download::fetch(&endpoint, cache.path()).unwrap();
    assert_eq!(files::Config::read(cache.path()).unwrap().most_tokens, 4);
}
