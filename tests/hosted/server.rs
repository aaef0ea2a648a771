//! A loopback HTTP server that plays a script and keeps what it was sent.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;
use tokio::task::{JoinHandle, JoinSet, yield_now};
use typed_output::hosted::{Hosted, HostedBuilder};

/// What follows a response's body.
#[derive(Clone, Copy)]
pub enum Then {
    End,
    Disconnect,
    Stall,
    /// Sends the body again and again.
    Repeat,
}

#[derive(Clone)]
pub struct Response {
    status: u16,
    headers: String,
    body: Vec<u8>,
    chunk_size: usize,
    then: Then,
}

impl Response {
    pub fn new(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        let (headers, body) = (String::new(), body.into());
        Self { status, headers, body, chunk_size: usize::MAX, then: Then::End }
            .header("content-type", content_type)
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::new(status, "application/json", body.to_string())
    }

    pub fn stream(body: impl Into<Vec<u8>>) -> Self {
        Self::new(200, "text/event-stream; charset=utf-8", body)
    }

    /// A whole, clean reply.
    pub fn says(content: &str) -> Self {
        Self::stream(text(content) + &finish("stop") + DONE)
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    pub fn byte_by_byte(self) -> Self {
        Self { chunk_size: 1, ..self }
    }

    pub fn then(self, then: Then) -> Self {
        Self { then, ..self }
    }
}

pub const DONE: &str = "data: [DONE]\n\n";

pub fn event(data: Value) -> String {
    format!("data: {data}\n\n")
}

pub fn delta(delta: Value) -> String {
    event(json!({"choices": [{"index": 0, "delta": delta, "finish_reason": null}]}))
}

pub fn text(content: &str) -> String {
    delta(json!({"content": content}))
}

pub fn finish(reason: &str) -> String {
    event(json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}))
}

#[derive(Clone)]
pub struct Received {
    /// Counts from 0 in the order of arrival.
    pub connection: usize,
    pub line: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
}

type Respond = Box<dyn FnMut(&Received) -> Response + Send>;

struct Shared {
    respond: Mutex<Respond>,
    received: Mutex<Vec<Received>>,
    stalled: Notify,
    hung_up: Notify,
}

pub struct Server {
    /// Such as `127.0.0.1:40123`.
    pub address: String,
    shared: Arc<Shared>,
    task: JoinHandle<()>,
}

impl Server {
    /// Answers requests with `script` in order, and then with its last response.
    pub async fn start(script: impl IntoIterator<Item = Response>) -> Self {
        let mut script = VecDeque::from_iter(script);
        let next = move |_: &Received| match script.len() {
            1 => script[0].clone(),
            _ => script.pop_front().unwrap(),
        };
        Self::answering(next).await
    }

    pub async fn answering(respond: impl FnMut(&Received) -> Response + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let shared = Arc::new(Shared {
            respond: Mutex::new(Box::new(respond)),
            received: Mutex::default(),
            stalled: Notify::new(),
            hung_up: Notify::new(),
        });
        let task = tokio::spawn(accept(listener, shared.clone()));
        Self { address, shared, task }
    }

    pub fn url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    /// A provider for this server that takes no key from the environment and does not retry.
    pub fn provider(&self) -> HostedBuilder {
        Hosted::compatible("tiny", self.url()).key("").retry(crate::tries(1))
    }

    /// Such a provider for each protocol. Ollama's is the last.
    pub fn providers(&self) -> [HostedBuilder; 5] {
        let vendors = [
            Hosted::openai("tiny"),
            Hosted::anthropic("tiny"),
            Hosted::gemini("tiny"),
            Hosted::ollama("tiny"),
        ];
        let [openai, anthropic, gemini, ollama] =
            vendors.map(|vendor| vendor.base_url(self.url()).key("").retry(crate::tries(1)));
        [self.provider(), openai, anthropic, gemini, ollama]
    }

    pub fn received(&self) -> Vec<Received> {
        self.shared.received.lock().unwrap().clone()
    }

    /// Waits until a response has stalled.
    pub async fn stalled(&self) {
        self.shared.stalled.notified().await;
    }

    /// Waits until the client has closed a stalled connection.
    pub async fn hung_up(&self) {
        self.shared.hung_up.notified().await;
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn accept(listener: TcpListener, shared: Arc<Shared>) {
    let mut connections = JoinSet::new();
    while let Ok((socket, _)) = listener.accept().await {
        connections.spawn(serve(socket, connections.len(), shared.clone()));
    }
}

async fn serve(socket: TcpStream, connection: usize, shared: Arc<Shared>) -> io::Result<()> {
    socket.set_nodelay(true)?;
    let mut socket = BufReader::new(socket);
    loop {
        let request = read_request(&mut socket, connection).await?;
        let Response { status, headers, body, chunk_size, then } =
            shared.respond.lock().unwrap()(&request);
        shared.received.lock().unwrap().push(request);

        let head = format!("HTTP/1.1 {status} \r\ntransfer-encoding: chunked\r\n{headers}\r\n");
        socket.write_all(head.as_bytes()).await?;
        write_body(&mut socket, &body, chunk_size).await?;
        match then {
            Then::End => socket.write_all(b"0\r\n\r\n").await?,
            Then::Disconnect => return Ok(()),
            Then::Stall => {
                shared.stalled.notify_one();
                let _closed = socket.read_u8().await;
                shared.hung_up.notify_one();
                return Ok(());
            }
            Then::Repeat => loop {
                write_body(&mut socket, &body, chunk_size).await?;
            },
        }
    }
}

async fn write_body(socket: &mut BufReader<TcpStream>, body: &[u8], size: usize) -> io::Result<()> {
    for chunk in body.chunks(size) {
        let length = format!("{:x}\r\n", chunk.len());
        socket.write_all(&[length.as_bytes(), chunk, b"\r\n"].concat()).await?;
        yield_now().await;
    }
    Ok(())
}

async fn read_request(
    socket: &mut BufReader<TcpStream>,
    connection: usize,
) -> io::Result<Received> {
    let mut lines = socket.lines();
    let line = lines.next_line().await?.ok_or(io::ErrorKind::UnexpectedEof)?;
    let mut headers = HashMap::new();
    while let Some((name, value)) = lines.next_line().await?.unwrap_or_default().split_once(": ") {
        headers.insert(name.to_lowercase(), value.to_owned());
    }
    let mut body =
        vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    socket.read_exact(&mut body).await?;
    Ok(Received {
        connection,
        line,
        headers,
        body: serde_json::from_slice(&body).unwrap_or_default(),
    })
}
