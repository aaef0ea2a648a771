//! A Chat Completions server that answers each numbered item with its number, or misbehaves.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::Duration;

use serde::Deserialize;
use typed_output::hosted::{Hosted, Retry};
use typed_output::{Agent, Model, Output};

#[derive(Debug, Output)]
pub struct Echo {
    pub item: usize,
}

pub enum Response {
    Answer,
    /// Answers late, so that requests pile up.
    Slow,
    /// A 429, with its `Retry-After`.
    Limit(f64),
    Status(u16),
    /// Never answers.
    Stall,
    HangUp,
    /// Streams a wrong value, then disconnects before the reply's end.
    BreakOff,
}

#[derive(Deserialize)]
struct Request {
    messages: Vec<Message>,
}

#[derive(Deserialize)]
struct Message {
    content: String,
}

pub struct Server {
    pub url: String,
    /// Takes the item and how often it was asked before.
    script: Box<dyn Fn(usize, usize) -> Response + Send + Sync>,
    requests: Vec<AtomicUsize>,
    answers: Vec<AtomicUsize>,
    in_hand: AtomicUsize,
    most_in_hand: AtomicUsize,
}

impl Server {
    pub fn start(
        items: usize,
        script: impl Fn(usize, usize) -> Response + Send + Sync + 'static,
    ) -> Arc<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Arc::new(Self {
            url: format!("http://{}/v1", listener.local_addr().unwrap()),
            script: Box::new(script),
            answers: (0..items).map(|_| AtomicUsize::new(0)).collect(),
            requests: (0..items).map(|_| AtomicUsize::new(0)).collect(),
            in_hand: AtomicUsize::new(0),
            most_in_hand: AtomicUsize::new(0),
        });
        let shared = server.clone();
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let server = shared.clone();
                thread::spawn(move || server.serve(&socket));
            }
        });
        server
    }

    pub fn agent(&self, retry: Retry) -> Agent<Echo> {
        model(&self.url, retry).agent().answer()
    }

    /// How often each item was answered.
    pub fn answers(&self) -> impl Iterator<Item = usize> {
        self.answers.iter().map(|count| count.load(SeqCst))
    }

    /// How often each item was asked.
    pub fn requests(&self) -> impl Iterator<Item = usize> {
        self.requests.iter().map(|count| count.load(SeqCst))
    }

    pub fn most_in_hand(&self) -> usize {
        self.most_in_hand.load(SeqCst)
    }

    fn serve(&self, mut socket: &TcpStream) -> io::Result<()> {
        let mut reader = BufReader::new(socket);
        loop {
            let item = read_item(&mut reader)?;
            self.most_in_hand.fetch_max(self.in_hand.fetch_add(1, SeqCst) + 1, SeqCst);
            let response = (self.script)(item, self.requests[item].fetch_add(1, SeqCst));
            if matches!(response, Response::Slow) {
                thread::sleep(Duration::from_millis(50));
            }
            self.in_hand.fetch_sub(1, SeqCst);
            let text = match response {
                Response::Answer | Response::Slow => {
                    self.answers[item].fetch_add(1, SeqCst);
                    answer(item)
                }
                Response::Stall => return reader.read_to_end(&mut Vec::new()).map(drop),
                Response::Limit(wait) => http(429, &format!("retry-after: {wait}"), "Slow down."),
                Response::Status(status) => http(status, "content-type: text/plain", "No."),
                Response::HangUp => return Ok(()),
                Response::BreakOff => {
                    let wrong = answer(item + 1);
                    return socket.write_all(&wrong.as_bytes()[..wrong.len() - END.len()]);
                }
            };
            socket.write_all(text.as_bytes())?;
        }
    }
}

pub fn model(url: &str, retry: Retry) -> Model {
    Model::new(Hosted::compatible("echo", url).key("test").retry(retry).build().unwrap())
}

fn read_item(reader: &mut impl BufRead) -> io::Result<usize> {
    let mut length = 0;
    for line in reader.by_ref().lines() {
        let line = line?;
        if line.is_empty() {
            break;
        } else if let Some(value) = line.strip_prefix("content-length: ") {
            length = value.parse().unwrap();
        }
    }
    let mut body = Vec::new();
    reader.take(length).read_to_end(&mut body)?;
    let request: Request = serde_json::from_slice(&body)?;
    Ok(request.messages.last().unwrap().content.parse().unwrap())
}

const END: &str = concat!(
    r#"data: {"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}"#,
    "\n\ndata: [DONE]\n\n"
);

fn answer(item: usize) -> String {
    let delta = format!(r#"{{"index":0,"delta":{{"content":"{{\"item\":{item}}}"}}}}"#);
    http(
        200,
        "content-type: text/event-stream",
        &format!("data: {{\"choices\":[{delta}]}}\n\n{END}"),
    )
}

fn http(status: u16, header: &str, body: &str) -> String {
    format!("HTTP/1.1 {status} \r\n{header}\r\ncontent-length: {}\r\n\r\n{body}", body.len())
}
