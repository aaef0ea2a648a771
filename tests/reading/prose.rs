//! Thinking is taken out of prose, whole or in pieces, and a mention of a marker is not.

use typed_output::__private::{ThinkingFilter, without_thinking};

/// The prose that a stream ends up showing, and whether it had to take any back.
fn streamed(reply: &str, chars: usize) -> (String, bool) {
    let (mut filter, mut shown, mut retracted) = (ThinkingFilter::default(), String::new(), false);
    for piece in Vec::from_iter(reply.chars()).chunks(chars) {
        let more = filter.push(&String::from_iter(piece));
        if filter.take_retraction() {
            (shown, retracted) = (String::new(), true);
        }
        shown += &more;
    }
    (shown + &filter.finish(), retracted)
}

fn assert_prose(reply: &str, prose: &str) {
    assert_eq!(without_thinking(reply), prose);
    for chars in [1, 2, 5, 1000] {
        assert_eq!(streamed(reply, chars), (prose.to_owned(), false), "{reply}");
    }
}

#[test]
fn a_block_is_removed_however_it_is_marked() {
    for reply in [
        "<think>A `draft.</think>Rain fell.",
        "\n<THINKING>\nA draft.\n</THINKING>\n\nRain fell.",
        "<think> a draft </think> Rain fell.",
        "[THINK]A draft.[/THINK]Rain fell.",
        "◁think▷A draft.◁/think▷Rain fell.",
        "<thinking><reflection>One.</reflection>Two.</thinking> <think></think>Rain fell.",
        "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Rain fell.",
        "Rain fell.<think>And then",
    ] {
        assert_prose(reply, "Rain fell.");
    }
    assert_prose("Rain fell. <think>And?</think> It stopped.", "Rain fell. It stopped.");
    assert_prose("<think>It never ends", "");
}

#[test]
fn a_lone_closing_marker_takes_back_what_came_before_it() {
    for reply in ["A draft.\n</think>\n\nRain fell.", "Say \"wet\"[/THINK]Rain fell."] {
        assert_eq!(without_thinking(reply), "Rain fell.");
        assert_eq!(streamed(reply, 1), ("Rain fell.".to_owned(), true));
        assert_eq!(streamed(reply, 1000), ("Rain fell.".to_owned(), false));
    }
}

#[test]
fn prose_that_mentions_a_marker_loses_nothing() {
    for reply in [
        "Models write <think> before and </think> after.",
        "Strip `<think>` and `</think>`.",
        "It ends with </think>\nand then the answer comes.",
        "Split on \"</think>\" (or '</thinking>').",
        "Like so:\n```xml\n<think>\nA draft.\n</think>\n```\nSee?",
        "Like so:\n\n    <think>A draft.</think>\n",
        "<think> and </think> are its tags.",
        "<think>...</think> holds the draft.",
        "<think> is a tag.",
        "- <think>\n- </think>",
        "  [think](https://example.org) of 1 <",
        " \n",
    ] {
        assert_prose(reply, reply);
    }
}
