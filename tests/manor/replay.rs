use std::fs::read_to_string;
use std::path::Path;

use typed_output::Memo;

use crate::{Result, sitting};

const FIX: &str = "if a prompt changed on purpose, run tests/manor/record";

#[tokio::test]
async fn a_real_play_through_replays_with_no_model() -> Result<()> {
    let recording = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/manor/recording");
    let model = Memo::replay_only(recording.join("memo")).model()?;
    let folder = tempfile::tempdir()?;

    for name in ["1-start", "2-resume"] {
        let file = |extension| read_to_string(recording.join(name).with_extension(extension));
        let output = sitting(&model, folder.path(), &file("in")?).await.expect(FIX);
        assert!(output == file("out")?, "{name} differs; {FIX}. It printed:\n{output}");
    }
    assert!(crate::case::Case::load(&model, folder.path())?.is_some_and(|case| case.closed));
    Ok(())
}
