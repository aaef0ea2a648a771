//! A step is replayed for an equal input alone, and only if its result is whole.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use typed_output::{Error, ErrorKind, Memo};

async fn step<T: Serialize + for<'de> Deserialize<'de>>(
    memo: &Memo,
    input: impl Serialize,
    result: T,
) -> Result<T, Error> {
    memo.step("step", input, async { Ok(result) }).await
}

#[tokio::test]
async fn equal_inputs_share_a_result_and_others_do_not() {
    let folder = tempfile::tempdir().unwrap();
    let memo = Memo::new(folder.path());
    for (number, input) in
        [Some(f64::INFINITY), Some(f64::NEG_INFINITY), Some(f64::NAN), None].into_iter().enumerate()
    {
        assert_eq!(step(&memo, [input], number).await.unwrap(), number);
    }
    for number in 10..20 {
        assert_eq!(
            step(&memo, ("sets", vec![HashSet::<u8>::from_iter(0..50)]), number).await.unwrap(),
            10
        );
    }
    assert_eq!(
        (step(&memo, vec![1, 2], 1).await.unwrap(), step(&memo, vec![2, 1], 2).await.unwrap()),
        (1, 2)
    );
}

#[tokio::test]
async fn a_result_that_would_lose_a_part_is_an_error() {
    #[derive(Serialize, Deserialize)]
    struct Before {
        path: String,
    }
    #[derive(Debug, Default, Serialize, Deserialize)]
    struct Renamed {
        file: Option<String>,
    }
    #[derive(Default, Serialize, Deserialize)]
    struct Grown {
        path: String,
        width: Option<u32>,
    }
    let folder = tempfile::tempdir().unwrap();
    let memo = Memo::new(folder.path());
    step(&memo, "Ada", Before { path: "ada.png".into() }).await.unwrap();
    assert_eq!(step(&memo, "Ada", Grown::default()).await.unwrap().path, "ada.png");
    let error = step(&memo, "Ada", Renamed::default()).await.unwrap_err();
    assert!(
        error.kind() == ErrorKind::Storage && error.to_string().contains("`result.path`"),
        "{error}"
    );
    assert!(
        step(&memo, "Bo", Some(f64::INFINITY))
            .await
            .unwrap_err()
            .to_string()
            .contains("does not survive")
    );
}
