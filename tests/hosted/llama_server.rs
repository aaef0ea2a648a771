//! A real `llama-server` with the 135M model, decoding greedily.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;
use typed_output::hosted::{Hosted, HostedBuilder};
use typed_output::provider::Fault;
use typed_output::{Error, ErrorKind, Output, Tool};

use crate::{City, failure, model};

const KEY: &str = "sk-loopback";

struct LlamaServer {
    process: Child,
    address: SocketAddr,
}

impl LlamaServer {
    fn start(arguments: &[&str]) -> Self {
        let (program, weights) = (script("llama-server", &[]), script("model", &["135M"]));
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let process = Command::new(&program)
            .args(["--model", &weights, "--api-key", KEY, "--ctx-size", "1024", "--parallel", "1"])
            .args(["--host", "127.0.0.1", "--port", &address.port().to_string()])
            // Its threads spin while they wait for each other, which crawls on a busy machine.
            .args(["--threads", "1"])
            .args(["--temp", "0"])
            .args(arguments)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut server = Self { process, address };
        for _ in 0..1200 {
            if let Some(status) = server.process.try_wait().unwrap() {
                panic!("{status} from `{program} --model {weights}`: run it to see why");
            }
            if server.health().is_ok_and(|response| response.starts_with("HTTP/1.1 200")) {
                return server;
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        panic!("{program} never became ready");
    }

    fn health(&self) -> std::io::Result<String> {
        let mut socket = TcpStream::connect(self.address)?;
        socket
            .write_all(b"GET /health HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")?;
        let mut response = String::new();
        socket.read_to_string(&mut response)?;
        Ok(response)
    }

    fn provider(&self) -> HostedBuilder {
        Hosted::compatible("smollm2", format!("http://{}/v1", self.address)).key(KEY)
    }

    /// A provider for each protocol that the server speaks.
    fn providers(&self) -> [HostedBuilder; 3] {
        let origin = format!("http://{}", self.address);
        [
            self.provider(),
            Hosted::anthropic("smollm2").base_url(&origin).key(KEY),
            Hosted::openai("smollm2").base_url(format!("{origin}/v1")).key(KEY),
        ]
    }
}

impl Drop for LlamaServer {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// The last line that one of the project's scripts prints.
fn script(name: &str, arguments: &[&str]) -> String {
    let path = format!("{}/scripts/{name}", env!("CARGO_MANIFEST_DIR"));
    let output = Command::new(&path).args(arguments).output().unwrap();
    assert!(output.status.success(), "{path}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().lines().last().unwrap().to_owned()
}

/// One test, so that the model loads once.
#[tokio::test]
async fn llama_server_gives_checked_values_and_clear_errors() {
    let server = LlamaServer::start(&[]);
    the_grammar_and_the_cache_hold(&server).await;
    for provider in server.providers() {
        a_value_is_checked_with_or_without_a_grammar(provider.clone()).await;
        failures_are_told_apart(provider).await;
    }
}

#[tokio::test]
async fn a_reply_that_fills_llama_servers_context_is_cut_off() {
    let server = LlamaServer::start(&["--ignore-eos"]);
    for provider in server.providers() {
        let smol = model(provider);
        let story = smol.agent().prose().ask("word ".repeat(980)).await;
        assert_eq!(
            story.as_ref().err().map(Error::kind),
            Some(ErrorKind::CutOff),
            "{smol:?}: {story:?}"
        );
    }
}

async fn the_grammar_and_the_cache_hold(server: &LlamaServer) {
    let smol = model(server.provider());
    let greedy = || smol.agent().temperature(0.0).seed(1);

    let mut guide = greedy().max_tokens(200).answer::<City>();
    let first = guide.send("Rate Paris.").await.unwrap();
    assert_eq!(first.record.attempts.len(), 1, "the grammar should hold: {:?}", first.record);
    assert!(!first.data.name.is_empty());
    let usage = first.record.attempts[0].usage;
    assert!(usage.input > 0 && usage.output > 0, "{usage:?}");

    let second = guide.send("Rate Rome.").await.unwrap();
    assert!(second.record.attempts[0].usage.cached >= usage.input, "{:?}", second.record);

    let error = greedy().max_tokens(3).answer::<City>().ask("Rate Oslo.").await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::CutOff, "{error}");
    assert!(error.to_string().contains("the limit of 3 tokens"), "{error}");
}

/// The server ignores the schema on `/v1/messages`, and some builds do on `/v1/responses`. The
/// model is then free, so it gets a task that it can do: copying.
async fn a_value_is_checked_with_or_without_a_grammar(provider: HostedBuilder) {
    #[derive(Debug, Output)]
    struct Place {
        city: String,
    }
    let smol = model(provider);
    let copier = || smol.agent().system("You convert text to JSON.").max_tokens(100);
    let copy = |city| format!(r#"Repeat this JSON exactly: {{"city": "{city}"}}"#);

    let mut agent = copier().answer::<Place>();
    for city in ["Paris", "Rome"] {
        let reply = agent.send(copy(city)).await.unwrap_or_else(|e| panic!("{smol:?}: {e}"));
        assert_eq!(reply.data.city, city, "{:?}", reply.record);
        let usage = reply.record.usage();
        assert!(usage.input > usage.cached && usage.output > 0, "{:?}", reply.record);
    }

    let agent = copier().retries(0).answer::<Place>();
    let not_paris = |place: &Place| if place.city == "Paris" { Err("not Paris") } else { Ok(()) };
    let error = agent.ask(copy("Paris")).refine(not_paris).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Invalid, "{smol:?}: {error}");
    assert!(error.to_string().contains("not Paris"), "{smol:?}: {error}");
}

async fn failures_are_told_apart(provider: HostedBuilder) {
    let smol = model(provider.clone());
    let error = smol.agent().prose().ask("word ".repeat(2000)).await.unwrap_err();
    let error = error.provider().unwrap();
    assert_eq!(error.fault, Fault::Request, "{smol:?}: {error}");
    assert!(error.message.contains("context size"), "{smol:?}: {error}");

    let error = failure(provider.key("sk-wrong")).await;
    assert_eq!((error.fault, error.status), (Fault::Setup, Some(401)), "{smol:?}: {error}");

    // On `/v1/responses` the server calls such a reply completed. Only its usage shows the cut.
    let story = smol.agent().max_tokens(16).prose().ask("Write a long story about a fox.").await;
    assert_eq!(story.as_ref().err().map(Error::kind), Some(ErrorKind::CutOff), "{story:?}");
}

/// The server generates and parses every call. The model is too small to plan, so the prompt and
/// a tool's result spell out the calls for it to copy.
#[tokio::test]
async fn llama_server_runs_the_tool_loop() {
    #[derive(Output)]
    struct Place {
        #[refine(|city: &String| city != "Rome", message = "Rome has no station")]
        city: String,
    }
    #[derive(Debug, Output)]
    struct Forecast {
        sky: String,
    }
    fn repeat(calls: &[(&str, &str, &str)]) -> String {
        let call = |(name, key, value): &(&str, &str, &str)| {
            let call = format!(r#"{{"name": "{name}", "arguments": {{"{key}": "{value}"}}}}"#);
            format!("<tool_call>\n{call}\n</tool_call>\n")
        };
        format!("Repeat exactly:\n{}", String::from_iter(calls.iter().map(call)))
    }

    let template = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/hosted/tools.jinja");
    let server = LlamaServer::start(&["--jinja", "--chat-template-file", template]);
    for provider in server.providers() {
        let visited = Arc::new(Mutex::new(Vec::new()));
        let log = visited.clone();
        let weather = Tool::new("weather", "Reads a station", async move |place: Place| {
            log.lock().unwrap().push(place.city);
            Ok::<_, String>(repeat(&[("forecast", "sky", "hail")]))
        });
        let smol = model(provider);
        let agent = smol.agent().max_tokens(150).retries(0).tool(weather);
        let agent = agent.budget(typed_output::Budget::new().turns(3));
        let agent = agent.extra(json!({ "parallel_tool_calls": true })).terminal::<Forecast>();
        let input = repeat(&[("weather", "city", "Rome"), ("weather", "city", "Paris")]);
        let reply = agent.ask(input).await.unwrap_or_else(|e| panic!("{smol:?}: {e:?}"));

        // Only the tool's result says "hail", so it reached the model.
        assert_eq!(reply.data.sky, "hail", "{:?}", reply.record);
        assert_eq!(*visited.lock().unwrap(), ["Paris"], "{:?}", reply.record);
        let [work, _ending] = &reply.record.attempts[..] else { panic!("{:?}", reply.record) };
        let ([rome, paris], [refused, ran]) = (&work.calls[..], &work.results[..]) else {
            panic!("{work:?}")
        };
        assert_ne!(rome.id, paris.id);
        assert_eq!([&refused.id, &ran.id], [&rome.id, &paris.id]);
        assert!(
            refused.failed && refused.content.contains("city: Rome has no station"),
            "{work:?}"
        );
        assert!(!ran.failed, "{work:?}");
    }
}
