//! How requests and replies differ between Chat Completions servers.

use serde_json::{Value, json};
use typed_output::hosted::Flavour;
use typed_output::provider::Image;
use typed_output::{ErrorKind, Message, Tool};

use crate::server::{DONE, Response, Server, delta, event, finish, text};
use crate::{City, PARIS, model};

#[tokio::test]
async fn each_flavour_spells_the_options_its_own_way() {
    let usage = json!({"include_usage": true});
    let openai = json!({
        "format": ["json_schema", true], "seed": 7, "max_completion_tokens": 64,
        "reasoning_effort": "none", "stream_options": usage,
    });
    let openrouter = json!({
        "format": ["json_schema", true], "seed": 7, "max_tokens": 64,
        "reasoning": {"effort": "none"}, "stream_options": usage,
    });
    let groq = json!({
        "format": [null, null], "seed": 7, "max_completion_tokens": 64,
        "reasoning_effort": "none", "stream_options": usage,
    });
    let deepseek = json!({
        "format": ["json_object", null], "seed": 7, "max_tokens": 64,
        "thinking": {"type": "disabled"}, "stream_options": usage,
    });
    let mistral = json!({
        "format": ["json_schema", true], "random_seed": 7, "max_tokens": 64,
        "reasoning_effort": "none",
    });
    for (flavour, key_header, expected) in [
        (Flavour::OpenAi, "authorization", &openai),
        (Flavour::Azure, "api-key", &openai),
        (Flavour::OpenRouter, "authorization", &openrouter),
        (Flavour::Groq, "authorization", &groq),
        (Flavour::DeepSeek, "authorization", &deepseek),
        (Flavour::Mistral, "authorization", &mistral),
    ] {
        let server = Server::start([Response::says(PARIS)]).await;
        let builder = model(server.provider().key("sk-test").flavour(flavour)).agent();
        builder
            .seed(7)
            .max_tokens(64)
            .thinking(false)
            .answer::<City>()
            .ask("A city?")
            .await
            .unwrap();

        let mut request = server.received().remove(0);
        assert!(request.headers[key_header].ends_with("sk-test"));
        let format = &request.body["response_format"];
        request.body["format"] = json!([format["type"], format["json_schema"]["strict"]]);
        let common = ["model", "messages", "response_format", "stream"];
        request.body.as_object_mut().unwrap().retain(|key, _| !common.contains(&&**key));
        assert_eq!(&request.body, expected, "{flavour:?}");
    }
}

#[tokio::test]
async fn refused_thinking_steps_up_and_is_remembered() {
    let refusal = Response::json(400, json!({"error": {"message": "Reasoning is mandatory."}}));
    let server = Server::start([refusal.clone(), refusal, Response::says("Hello.")]).await;
    let agent = model(server.provider().flavour(Flavour::OpenAi)).agent().thinking(false).prose();
    agent.ask("Hi.").await.unwrap();
    agent.ask("Hi.").await.unwrap();

    let efforts: Vec<_> =
        server.received().iter().map(|r| r.body["reasoning_effort"].clone()).collect();
    assert_eq!(efforts, ["none", "minimal", "low", "low"]);
}

/// The assistant's message as it goes back, after a reply with these deltas and one call.
async fn replayed(flavour: Flavour, deltas: &[Value]) -> Value {
    let call = json!({"index": 0, "id": "a", "function": {"name": "visit", "arguments": PARIS}});
    let deltas = deltas.iter().cloned().chain([json!({"tool_calls": [call]})]);
    let calling = deltas.map(delta).collect::<String>() + &finish("tool_calls") + DONE;
    let server = Server::start([Response::stream(calling), Response::says("Nice.")]).await;
    let visit = Tool::new("visit", "Go there", async |city: City| Ok::<_, String>(city.name));
    let agent = model(server.provider().flavour(flavour)).agent().tool(visit).prose();
    agent.ask("Travel.").await.unwrap();

    let messages = server.received()[1].body["messages"].as_array().unwrap().clone();
    messages.into_iter().find(|message| message["role"] == "assistant").unwrap()
}

#[tokio::test]
async fn thinking_goes_back_to_the_servers_that_need_it() {
    let content = ["Hm", "m."].map(|text| json!({"reasoning_content": text}));
    assert_eq!(replayed(Flavour::DeepSeek, &content).await["reasoning_content"], "Hmm.");
    assert_eq!(replayed(Flavour::DeepSeek, &[]).await["reasoning_content"], "");
    assert_eq!(replayed(Flavour::Mistral, &content).await.get("reasoning_content"), None);

    let kind = "reasoning.text";
    let sealed = json!({"type": "reasoning.encrypted", "index": 0, "data": "xyz"});
    let fragments = [
        json!({"type": kind, "index": 0, "text": "Hm", "signature": ""}),
        json!({"type": kind, "index": 0, "text": "m."}),
        json!({"type": kind, "index": 0, "text": null, "signature": "abc"}),
        sealed.clone(),
    ];
    let details = fragments.map(|fragment| json!({"reasoning_details": [fragment]}));
    let whole = json!([{"type": kind, "index": 0, "text": "Hmm.", "signature": "abc"}, sealed]);
    assert_eq!(replayed(Flavour::OpenRouter, &details).await["reasoning_details"], whole);
}

#[tokio::test]
async fn chunked_content_and_usage_under_x_groq_are_read() {
    let chunks = json!([{"type": "thinking", "thinking": []}, {"type": "text", "text": PARIS}]);
    let usage = event(json!({"choices": [], "x_groq": {"usage": {"prompt_tokens": 9}}}));
    let stream = delta(json!({"content": chunks})) + &finish("stop") + &usage + DONE;
    let server = Server::start([Response::stream(stream)]).await;
    let reply = model(server.provider()).agent().answer::<City>().ask("A city?").await.unwrap();
    assert_eq!((&*reply.text, reply.record.attempts[0].usage.input), (PARIS, 9));
}

#[tokio::test]
async fn a_discarded_generation_is_corrected_and_a_filtered_prompt_is_refused() {
    let error =
        |code| json!({"error": {"message": "Bad one.", "code": code, "failed_generation": "{"}});
    for first in [
        Response::json(400, error("json_validate_failed")),
        Response::stream(text("{") + &event(error("tool_use_failed"))),
    ] {
        let server = Server::start([first, Response::says(PARIS)]).await;
        let reply = model(server.provider()).agent().answer::<City>().ask("A city?").await.unwrap();
        assert_eq!(reply.record.attempts.len(), 2);
        assert!(server.received()[1].body.to_string().contains("Bad one."));
    }

    let server = Server::start([Response::json(400, error("content_filter"))]).await;
    let agent = model(server.provider()).agent().answer::<City>();
    assert_eq!(agent.ask("A city?").await.unwrap_err().kind(), ErrorKind::Refused);
}

#[tokio::test]
async fn images_and_extra_fields_are_sent() {
    let server = Server::start([Response::says("A dot.")]).await;
    let extra = json!({"top_k": 3, "stream_options": {"continuous_usage_stats": false}});
    let agent = model(server.provider()).agent().extra(extra).prose();
    agent.ask("What is it?").image(Image::new("image/png", b"png")).await.unwrap();

    let body = &server.received()[0].body;
    let content = json!([
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,cG5n"}},
        {"type": "text", "text": "What is it?"},
    ]);
    assert_eq!((&body["messages"][0]["content"], &body["top_k"]), (&content, &json!(3)));
    let options = json!({"include_usage": true, "continuous_usage_stats": false});
    assert_eq!(body["stream_options"], options);
}

#[tokio::test]
async fn an_input_follows_only_a_reply_where_the_server_may_insist() {
    for (flavour, expected) in [
        (Flavour::Mistral, "system user assistant user assistant tool assistant user"),
        (Flavour::SelfHosted, "system user assistant user assistant tool assistant user"),
        (Flavour::OpenAi, "system assistant user user assistant tool user"),
    ] {
        let call = json!({"index": 0, "id": "1", "function": {"name": "city", "arguments": PARIS}});
        let reply = delta(json!({"tool_calls": [call]})) + &finish("tool_calls") + DONE;
        let server = Server::start([Response::stream(reply)]).await;
        let mut agent = model(server.provider().flavour(flavour)).agent().terminal::<City>();
        agent.add_messages([Message::assistant("Hello."), Message::user("In France.")]);
        agent.send("A city?").await.unwrap();
        agent.send("Another?").await.unwrap();

        let messages = server.received().remove(1).body["messages"].take();
        let roles = messages.as_array().unwrap().iter().map(|turn| turn["role"].as_str().unwrap());
        assert_eq!(Vec::from_iter(roles).join(" "), expected);
        assert_eq!(messages[3]["content"] == "In France.\n\nA city?", flavour != Flavour::OpenAi);
    }
}

#[tokio::test]
async fn a_call_with_no_arguments_is_given_back_as_an_empty_object() {
    #[derive(typed_output::Output)]
    struct Nothing {}
    let call = json!({"index": 0, "id": "1", "function": {"name": "now", "arguments": ""}});
    let reply = delta(json!({"tool_calls": [call]})) + &finish("tool_calls") + DONE;
    let server = Server::start([Response::stream(reply), Response::says("Noon.")]).await;
    let now = Tool::new("now", "Tells the time", async |_: Nothing| Ok::<_, String>("noon"));
    model(server.provider()).agent().tool(now).prose().ask("The time?").await.unwrap();
    assert_eq!(
        server.received()[1].body["messages"][1]["tool_calls"][0]["function"]["arguments"],
        "{}"
    );
}

#[tokio::test]
async fn an_input_that_moderation_flags_does_not_stop_a_pool() {
    let flagged = json!({"error": {"code": 403, "message": "flagged", "metadata": {"reasons": ["violence"]}}});
    let server = Server::start([Response::json(403, flagged), Response::says(PARIS)]).await;
    let agent = model(server.provider().flavour(Flavour::OpenRouter)).agent().answer::<City>();
    let outcomes = agent.pool(["Rude.", "A city?"]).await;
    assert_eq!(outcomes[0].error().unwrap().kind(), ErrorKind::Refused);
    assert!(outcomes[1].read().is_some() && outcomes.stopped().is_none());
}

#[tokio::test]
async fn extra_fields_add_up_at_any_depth() {
    let server = Server::start([Response::says(PARIS)]).await;
    let agent = model(server.provider())
        .agent()
        .extra(json!({"a": {"b": 1}}))
        .extra(json!({"a": {"c": 2}}));
    agent.answer::<City>().ask("A city?").await.unwrap();
    assert_eq!(server.received()[0].body["a"], json!({"b": 1, "c": 2}));
}

#[tokio::test]
async fn a_refused_request_is_not_sent_again_unchanged() {
    for (extra, requests) in [(json!({}), 4), (json!({"reasoning_effort": "high"}), 1)] {
        let server = Server::start([Response::json(400, json!({"error": "Bad effort."}))]).await;
        let agent = model(server.provider().flavour(Flavour::OpenAi)).agent().thinking(false);
        agent.extra(extra).prose().ask("Hi.").await.unwrap_err();
        assert_eq!(server.received().len(), requests);
    }
}
