//! A vendor on loopback. It checks each request, and only then plays the next step of its script.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value;
use tokio::net::TcpListener;
use tokio::task::{JoinHandle, JoinSet};
use typed_output::hosted::{HostedBuilder, Retry};
use typed_output::{AgentBuilder, Model};

use crate::http::{Request, Response};
use crate::judges;
use crate::script::{Delivery, End, Failure, Kind, Step, Turn};
use crate::vendors::Vendor;

pub const KEY: &str = "sk-conformance-0123456789";
pub const REQUEST_ID: &str = "req_42";

/// Dropping it fails the test if it refused a request, or if an SDK's types refuse what passed.
pub struct Server {
    /// Such as `http://127.0.0.1:40123`.
    pub origin: String,
    state: Arc<Mutex<State>>,
    task: JoinHandle<()>,
}

struct State {
    vendor: Vendor,
    script: VecDeque<Step>,
    requests: Vec<Request>,
    replies: Vec<Value>,
    refusals: Vec<String>,
}

impl Server {
    /// Answers with `script` in order, and then with its last step.
    pub async fn start(vendor: Vendor, script: impl IntoIterator<Item = Step>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new(State {
            vendor,
            script: script.into_iter().collect(),
            requests: Vec::new(),
            replies: Vec::new(),
            refusals: Vec::new(),
        }));
        Self { origin, task: tokio::spawn(accept(listener, state.clone())), state }
    }

    /// A provider that tries three times, with hardly a wait.
    pub fn provider(&self) -> HostedBuilder {
        let vendor = self.state.lock().unwrap().vendor;
        vendor.provider(&self.origin).key(KEY).retry(Retry {
            attempts: 3,
            first_wait: Duration::from_millis(1),
            total_wait: Duration::from_secs(60),
        })
    }

    pub fn agent(&self) -> AgentBuilder {
        agent(self.provider())
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state.lock().unwrap().requests.clone()
    }

    /// The refusals so far, which the test expects.
    pub fn take_refusals(&self) -> Vec<String> {
        std::mem::take(&mut self.state.lock().unwrap().refusals)
    }

    pub fn last(&self) -> Request {
        self.requests().pop().expect("a request")
    }
}

pub fn agent(provider: HostedBuilder) -> AgentBuilder {
    Model::new(provider.build().unwrap()).agent()
}

impl Drop for Server {
    fn drop(&mut self) {
        self.task.abort();
        if std::thread::panicking() {
            return;
        }
        let state = self.state.lock().unwrap();
        assert!(state.refusals.is_empty(), "the vendor refused: {:#?}", state.refusals);
        let requests = state.requests.iter().map(|request| ("request", &request.body));
        for (side, json) in requests.chain(state.replies.iter().map(|reply| ("reply", reply))) {
            if let Some(objection) = judges::objection(state.vendor, side, json) {
                panic!("the SDK's types refuse a {side}: {objection}\n{json}");
            }
        }
    }
}

async fn accept(listener: TcpListener, state: Arc<Mutex<State>>) {
    let mut connections = JoinSet::new();
    while let Ok((mut socket, _)) = listener.accept().await {
        let state = state.clone();
        connections.spawn(async move {
            let request = Request::read(&mut socket).await?;
            let response = state.lock().unwrap().respond(request);
            response.write(&mut socket).await
        });
    }
}

impl State {
    fn respond(&mut self, request: Request) -> Response {
        if self.vendor.name() == "ollama" && request.line.starts_with("GET /api/version ") {
            let body = r#"{"version":"0.12.6"}"#.into();
            return Response { status: 200, headers: Vec::new(), body, delivery: Delivery::Whole };
        }
        let mut response = match self.step(&request) {
            Step::Reply(turn, delivery) => self.reply(&turn, delivery, &request.body),
            Step::Fail(failure) => self.fail(&failure),
            Step::Redirect(origin) => {
                let headers = vec![("location", origin + self.vendor.path())];
                Response { status: 307, headers, body: String::new(), delivery: Delivery::Whole }
            }
        };
        let id = self.vendor.request_id_header().map(|name| (name, REQUEST_ID.into()));
        response.headers.extend(id);
        self.requests.push(request);
        response
    }

    fn step(&mut self, request: &Request) -> Step {
        let key = self.vendor.key(request);
        if key != KEY {
            return crate::script::fails(Kind::BadKey, &format!("API key not valid: {key}"));
        }
        if let Err(refusal) = self.vendor.admit(request) {
            self.refusals.push(refusal.clone());
            return crate::script::fails(Kind::BadRequest, &refusal);
        }
        if self.script.len() > 1 {
            self.script.pop_front().unwrap()
        } else {
            self.script[0].clone()
        }
    }

    fn reply(&mut self, turn: &Turn, delivery: Delivery, request: &Value) -> Response {
        let vendor = self.vendor;
        let (mut events, ending) = vendor.render(turn, request, self.requests.len());
        let mut last = String::new();
        match delivery {
            Delivery::Whole | Delivery::ByteByByte => {
                events.extend(ending);
                last = vendor.trailer().into();
            }
            Delivery::Error => {
                let error = vendor.midstream_error("The engine fell over.");
                last = vendor.frame(&error);
                self.note_error(error);
            }
            Delivery::ErrorThenStop | Delivery::ThenStop => {
                let first = match delivery {
                    Delivery::ThenStop => ending[0].clone(),
                    _ => vendor.midstream_error("The engine fell over."),
                };
                let (_, clean) = vendor.render(&turn.clone().ending(End::Done), request, 0);
                last = [first].iter().chain(&clean).map(|event| vendor.frame(event)).collect();
                last += vendor.trailer();
            }
            Delivery::Disconnect | Delivery::Unfinished | Delivery::Stall => {}
        }
        let body = events.iter().map(|event| vendor.frame(event)).chain([last]).collect();
        // An unknown stop reason is outside the SDK's types by definition.
        if turn.end != End::Unknown {
            self.replies.extend(events);
        }
        let headers = vec![("content-type", vendor.content_type().into())];
        Response { status: 200, headers, body, delivery }
    }

    fn fail(&mut self, failure: &Failure) -> Response {
        let (status, error) = self.vendor.error(failure.kind, &failure.message);
        let mut headers = vec![("content-type", "application/json".into())];
        headers.extend(failure.header.map(|(name, value)| (name, value.into())));
        let body = error.to_string();
        self.note_error(error);
        Response { status, headers, body, delivery: Delivery::Whole }
    }

    fn note_error(&mut self, error: Value) {
        if self.vendor.sdk_types_errors() {
            self.replies.push(error);
        }
    }
}
