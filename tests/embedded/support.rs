use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use tempfile::NamedTempFile;
use typed_output::Model;
use typed_output::llama::Llama;

pub fn model_path() -> &'static Path {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/model");
        let size = std::env::var("TEST_MODEL_SIZE").unwrap_or("135M".into());
        let output = Command::new(script).arg(&size).output().expect("scripts/model should start");
        assert!(
            output.status.success(),
            "`scripts/model {size}` failed: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap().lines().last().unwrap().into()
    });
    &PATH
}

pub async fn load(context: u32) -> Model {
    load_file(model_path(), context).await
}

/// One thread, which a busy machine slows far less than threads that wait for each other.
pub async fn load_file(path: &Path, context: u32) -> Model {
    Model::new(Llama::builder(path).context_size(context).threads(1).load().await.unwrap())
}

/// A copy of the model file, changed by `edit`.
pub fn edited_model(edit: impl FnOnce(&mut Vec<u8>)) -> NamedTempFile {
    let mut bytes = std::fs::read(model_path()).unwrap();
    edit(&mut bytes);
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    file
}

/// The offset just past the first `needle`.
pub fn after(bytes: &[u8], needle: &str) -> usize {
    bytes.windows(needle.len()).position(|window| window == needle.as_bytes()).unwrap()
        + needle.len()
}

/// A copy of the model with another chat template, padded by a comment to the old one's length.
pub fn with_template(template: &str) -> NamedTempFile {
    edited_model(|bytes| {
        let at = after(bytes, "tokenizer.chat_template") + 4;
        let len = u64::from_le_bytes(bytes[at..at + 8].try_into().unwrap()) as usize;
        let padded = format!("{template}{{#{}#}}", " ".repeat(len - template.len() - 4));
        bytes[at + 8..][..len].copy_from_slice(padded.as_bytes());
    })
}

/// The messages that a chat template is given when `ask` is run, which must end on the input `Show`.
pub async fn shown(ask: impl AsyncFnOnce(Model) -> typed_output::Error) -> String {
    let file = with_template(
        "{% if messages[-1].content.endswith('Show') %}\
         {{ raise_exception(messages | map(attribute='content') | join('|')) }}{% endif %}Hi",
    );
    ask(load_file(file.path(), 1024).await).await.to_string()
}

/// Whether this process was started by [`in_child`].
pub fn is_child() -> bool {
    std::env::var_os("EMBEDDED_TEST_CHILD").is_some()
}

/// Runs the test `name` again in a process of its own, which must succeed. Returns its stdout and stderr.
pub fn in_child(
    name: &str,
    configure: impl FnOnce(&mut Command) -> &mut Command,
) -> (String, String) {
    let mut command = Command::new(std::env::current_exe().unwrap());
    let output =
        configure(command.args([name, "--exact", "--nocapture"]).env("EMBEDDED_TEST_CHILD", "1"))
            .output()
            .unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(
        output.status.success() && stdout.contains("running 1 test"),
        "{}\n{stdout}\n{stderr}",
        output.status
    );
    (stdout, stderr)
}
