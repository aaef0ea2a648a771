//! The peer: a fresh llama-server on loopback, kept busy by one bare HTTP request for each slot.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

pub const MAX_TOKENS: u32 = 200;

/// What came of asking about each item.
pub struct Replies {
    pub time: Duration,
    /// The tokens that went through the model.
    pub fed: u64,
    pub answers: Vec<Option<Value>>,
}

pub struct Server {
    process: Child,
    url: String,
    slots: usize,
    client: reqwest::Client,
}

impl Server {
    /// `layout` is a number of slots, with a `u` after it for a unified KV cache.
    pub async fn start(model: &str, layout: &str, threads: usize) -> Self {
        let slots: usize = layout.trim_end_matches('u').parse().expect("slots such as 4 or 16u");
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let program = std::env::var("LLAMA_SERVER").expect("scripts/bench sets LLAMA_SERVER");
        let process = Command::new(program)
            .args(["--model", model, "--host", "127.0.0.1", "--flash-attn", "on"])
            .args(format!("--port {port} -t {threads} -np {slots} -c {}", slots * 2560).split(' '))
            .arg(if layout.ends_with('u') { "--kv-unified" } else { "--no-kv-unified" })
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .expect("llama-server should start");
        #[allow(deprecated, reason = "reqwest needs a provider, though nothing here uses TLS")]
        let _ = tokio_rustls::rustls::crypto::ring::default_provider().install_default();
        let client =
            reqwest::Client::builder().no_proxy().pool_max_idle_per_host(0).build().unwrap();
        let mut server = Self { process, url: format!("http://127.0.0.1:{port}"), slots, client };
        while !server.is_ready().await {
            assert!(server.process.try_wait().unwrap().is_none(), "llama-server has exited");
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        server
    }

    /// Tokens a second on one plain prompt of 512 tokens, by the server's own clock.
    pub async fn prefill_rate(&self) -> f64 {
        let body =
            json!({ "prompt": Vec::from_iter(1000..1512), "n_predict": 1, "cache_prompt": false });
        self.post("completion", body).await["timings"]["prompt_per_second"].as_f64().unwrap()
    }

    pub async fn run(&self, system: &str, schema: &Value, items: &[String]) -> Replies {
        let ask = async |(index, item): (usize, &String)| {
            let body = json!({
                "messages": [{ "role": "system", "content": system }, { "role": "user", "content": item }],
                "response_format": { "type": "json_schema", "json_schema": { "schema": schema } },
                "chat_template_kwargs": { "enable_thinking": false },
                "temperature": 0,
                "max_tokens": MAX_TOKENS,
            });
            (index, self.post("v1/chat/completions", body).await)
        };
        let started = Instant::now();
        let requests = stream::iter(items.iter().enumerate()).map(ask);
        let mut replies: Vec<_> = requests.buffer_unordered(self.slots).collect().await;
        let time = started.elapsed();

        replies.sort_by_key(|(index, _)| *index);
        let count = |reply: &Value, name| reply["timings"][name].as_u64().unwrap();
        let answer = |reply: &Value| {
            serde_json::from_str(reply["choices"][0]["message"]["content"].as_str()?).ok()
        };
        Replies {
            time,
            // A reply's last token is never fed.
            fed: replies
                .iter()
                .map(|(_, r)| count(r, "prompt_n") + count(r, "predicted_n") - 1)
                .sum(),
            answers: replies.iter().map(|(_, reply)| answer(reply)).collect(),
        }
    }

    async fn is_ready(&self) -> bool {
        let response = self.client.get(format!("{}/health", self.url)).send().await;
        response.is_ok_and(|response| response.status().is_success())
    }

    async fn post(&self, path: &str, body: Value) -> Value {
        let request = self.client.post(format!("{}/{path}", self.url)).body(body.to_string());
        let response = request.send().await.unwrap().error_for_status().unwrap();
        serde_json::from_slice(&response.bytes().await.unwrap()).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
